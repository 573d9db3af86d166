import pytest

from jobcache.kit.place import Place, country_code, geocode, parse_place, parse_places, region_code
from jobcache.kit.prose import read_prose


@pytest.mark.parametrize(
    ("text", "locality", "region", "country"),
    [
        ("Berlin, Germany", "Berlin", None, "DE"),
        ("Berlin, DE", "Berlin", None, "DE"),
        ("Wilmington, DE", "Wilmington", "DE", "US"),
        ("Toronto, CA", "Toronto", None, "CA"),
        ("San Jose, CA", "San Jose", "CA", "US"),
        ("Pune, IN", "Pune", None, "IN"),
        ("Carmel, IN", "Carmel", "IN", "US"),
        ("Córdoba, AR", "Córdoba", None, "AR"),
        ("Perth, WA", "Perth", "WA", "AU"),
        ("London, ON", "London", "ON", "CA"),
        ("Paris, Texas", "Paris", "Texas", "US"),
        ("Atlanta, Georgia", "Atlanta", "Georgia", "US"),
        ("Tbilisi, Georgia", "Tbilisi", None, "GE"),
        ("US, OR, Beaverton", "Beaverton", "OR", "US"),
        ("USA.VA.Reston", "Reston", "VA", "US"),
        ("US-NC-Winston-Salem", "Winston-Salem", "NC", "US"),
        ("United States-New York-New York", "New York", "New York", "US"),
        ("Austin TX 78701", "Austin", "TX", "US"),
        ("New York, NY", "New York", "NY", "US"),
        ("New York", "New York", None, "US"),
        ("Washington, DC", "Washington", "DC", "US"),
        ("Seattle, Washington", "Seattle", "Washington", "US"),
        ("8005 Zürich", "Zürich", None, "CH"),
        ("Hauptstraße 5, 80331 München", "München", None, "DE"),
        ("12 Mill Lane, Leeds LS1 4AB", "Leeds", None, "GB"),
        ("1200 Market Street, Denver, CO 80202", "Denver", "CO", "US"),
        ("Frankfurt am Main, Hessen, Deutschland", "Frankfurt am Main", "Hessen", "DE"),
        ("Hamburg-Hafencity Nord", "Hamburg", None, "DE"),
        ("Na Příkopě 12, Praha – Karlín", "Praha", None, "CZ"),
        ("📍 Boise, Idaho", "Boise", "Idaho", "US"),
        ("'s-Hertogenbosch", "'s-Hertogenbosch", None, "NL"),
        ("Halle (Saale)", "Halle (Saale)", None, "DE"),
        ("Reading, Berkshire", "Reading", "Berkshire", "GB"),
        ("AT; BE; CZ; DK; FI; FR", None, None, None),
        ("Paris 11e", "Paris", None, "FR"),
        ("Lyon (69)", "Lyon", None, "FR"),
        ("Milano (MI)", "Milano", "MI", "IT"),
        ("Madrid, España", "Madrid", None, "ES"),
        ("Barcelona", "Barcelona", None, "ES"),
        ("Den Haag", "Den Haag", None, "NL"),
        ("Київ", "Київ", None, "UA"),
        ("São Paulo, SP, Brasil", "São Paulo", "SP", "BR"),
        ("Sarajevo, Bosnia and Herzegovina", "Sarajevo", None, "BA"),
        ("Swords, County Dublin", "Swords", "County Dublin", "IE"),
        ("Edinburgh, Scotland", "Edinburgh", "Scotland", "GB"),
        ("Singapore", "Singapore", None, "SG"),
        ("Mexico City, Mexico", "Mexico City", None, "MX"),
        ("Kleinkleckersdorf, Germany", "Kleinkleckersdorf", None, "DE"),
        ("Greater London Area", "London", None, "GB"),
        ("London; Toronto", "London", None, "GB"),
        ("Plymouth or Duluth or Minnesota", "Plymouth", None, "US"),
        ("Berlin, Hamburg, München", "Berlin", None, "DE"),
        ("London, Paris, New York", "London", None, "GB"),
        ("Amsterdam/Utrecht", "Amsterdam", None, "NL"),
        ("California", None, "California", "US"),
        ("Yolo County, CA", None, "CA", "US"),
        ("Nederland", None, None, "NL"),
        ("Cambridge", "Cambridge", None, None),
        ("Kent, England", None, "England", "GB"),
        ("Fulton County, Georgia", None, "Georgia", "US"),
        ("Lodi, CA", "Lodi", "CA", "US"),
        ("Verona, VA", "Verona", "VA", "US"),
        ("Cagliari, CA", "Cagliari", "CA", "IT"),
        *[(name, name, None, None) for name in ("Kent", "Victoria", "Surrey", "Newcastle")],
        ("Frankfurt a.M.", "Frankfurt a.M.", None, "DE"),
        ("Boise Idaho United States", "Boise", "Idaho", "US"),
        ("410 Orchard Road Palo Alto CA 94301", "Palo Alto", "CA", "US"),
        ("Mill Lane, Nethercombe, UK", "Nethercombe", None, "GB"),
        ("Standort Bremen", "Bremen", None, "DE"),
        ("Sunny Tucson, AZ", "Tucson", "AZ", "US"),
        ("Whites Creek, TN, US", "Whites Creek", "TN", "US"),
        ("East St. Paul, MB, CA", "East St. Paul", "MB", "CA"),
        ("Georgia", None, None, None),
        ("CA", None, None, None),
        ("4 Locations", None, None, None),
        ("Multiple locations", None, None, None),
        ("Europe", None, None, None),
    ],
)
def test_places(text, locality, region, country):
    assert parse_place(text) == Place(locality, region, country)


@pytest.mark.parametrize(
    ("text", "place"),
    [
        ("Remote - EMEA", Place(remote="remote")),
        ("100% Remote", Place(remote="remote")),
        ("Anywhere in the World", Place(remote="remote")),
        ("Remote in U.S.", Place(None, None, "US", "remote")),
        ("US-Remote", Place(None, None, "US", "remote")),
        ("Lisbon (Hybrid)", Place("Lisbon", None, "PT", "hybrid")),
    ],
)
def test_a_remote_phrase_is_no_town(text, place):
    assert parse_place(text) == place


@pytest.mark.parametrize(
    ("text", "locality", "country"),
    [
        ("Granada, España", "Granada", "ES"),
        ("Granada", "Granada", None),
        ("Salvador", "Salvador", "BR"),
        ("Jamaica", None, "JM"),
        ("Halifax", "Halifax", None),
        ("Lenina 5, Almaty", "Almaty", "KZ"),
        ("12 High Street, Reading RG1 1AA", "Reading", "GB"),
        ("大阪府大阪市北区梅田1-1", "大阪市", "JP"),
        ("서울 강남구 테헤란로 123", "서울", "KR"),
    ],
)
def test_namesakes_and_addresses(text, locality, country):
    assert parse_place(text).locality == locality
    assert parse_place(text).country_code == country


def test_a_known_country_settles_doubt_but_not_more():
    assert parse_place("Cambridge", "GB").country_code == "GB"
    assert parse_place("Vienna, Austria", "US").country_code == "AT"


@pytest.mark.parametrize("name", ["Germany", "Deutschland", "Allemagne", "Німеччина", "DEU", "de"])
def test_country_names(name):
    assert country_code(name) == "DE"


def test_spellings_of_a_city_share_an_id():
    munich = geocode("Munich")
    assert munich == geocode("München", "Bayern") == geocode("Muenchen", None, "DE")
    assert (round(munich.latitude), round(munich.longitude)) == (48, 12)


def test_geocode_tells_namesakes_apart():
    assert geocode("Portland", "ME").id != geocode("Portland", "Oregon").id
    assert geocode("Cambridge") is None
    assert geocode("Munich", None, "JP") is None


def test_a_state_code_outweighs_a_small_namesake_abroad():
    assert parse_place("Pala, CA").country_code != "TD"
    assert parse_place("United States-Oklahoma-Tulsa").locality == "Tulsa"


@pytest.mark.parametrize(
    "text", ["Main Campus", "Corporate", "Any Office", "Remote job", "Work At Home-Texas"]
)
def test_a_boards_label_is_no_town(text):
    assert parse_place(text, "US").locality is None


def test_a_town_in_a_sentence_keeps_its_whole_name():
    facts = read_prose("Koch", "Wir suchen Sie für unseren Standort Frankfurt am Main ab Mai.", language="de")
    assert facts["locality"].value == "Frankfurt am Main"


@pytest.mark.parametrize(
    ("text", "codes"),
    [
        ("Nürnberg", ["DE-BY"]),
        ("Nu\u0308rnberg", ["DE-BY"]),
        ("Bavaria, Germany", ["DE-BY"]),
        ("Bergamo (BG)", ["IT-25"]),
        ("Lyon; Kraków; Göteborg", ["FR-ARA", "PL-12", "SE-O"]),
        ("Berlin, Hamburg, München", ["DE-BE", "DE-HH", "DE-BY"]),
        ("Austin, TX, Boise, ID", ["US-TX", "US-ID"]),
        ("Seattle, Washington, United States", ["US-WA"]),
        ("Leeds, UK or Cork", ["GB-ENG", "IE-M"]),
        ("Springfield, USA", [None]),
        ("Germany", [None]),
    ],
)
def test_each_place_has_its_iso_region(text, codes):
    assert [region_code(p.locality, p.region, p.country_code) for p in parse_places(text)] == codes

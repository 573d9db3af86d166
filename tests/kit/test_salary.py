import pytest

from jobcache.kit.money import parse_number
from jobcache.kit.prose import read_prose
from jobcache.kit.salary import currency_code, parse_salary, salary_period

FIELDS = ("salary_min", "salary_max", "salary_currency", "salary_period")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("€48.000 - €57.500 per year", (48_000, 57_500, "EUR", "year")),
        ("CHF 88’000.– bis 99’000.– pro Jahr", (88_000, 99_000, "CHF", "year")),
        ("USD 21–26 per hour, depending on experience", (21, 26, "USD", "hour")),
        ("$121.5K – $150K • Offers Equity", (121_500, 150_000, "USD", None)),
        ("$90,000-$110,000 CAD", (90_000, 110_000, "CAD", None)),
        ("$18.50/hr - $22/hr", (18.5, 22, "USD", "hour")),
        ("£450pd", (450, 450, "GBP", "day")),
        ("Up to £41,000 + 10% bonus", (None, 41_000, "GBP", None)),
        ("£30,000 plus £4,000 car allowance", (30_000, 30_000, "GBP", None)),
        ("$140k+", (140_000, None, "USD", None)),
        ("€61,000+ per year", (61_000, None, "EUR", "year")),
        ("60.000+ € pro Jahr", (60_000, None, "EUR", "year")),
        ("$90,000 - $110,000+ annually", (90_000, 110_000, "USD", "year")),
        ("$120,000 and up per year", (120_000, None, "USD", "year")),
        ("8-12 tys. zł brutto miesięcznie", (8_000, 12_000, "PLN", "month")),
        ("RMB 1万5-2万/月", (15_000, 20_000, "CNY", "month")),
        ("RMB 20-30W/年", (200_000, 300_000, "CNY", "year")),
        ("연봉 3천5백만원", (35_000_000, 35_000_000, "KRW", "year")),
        ("7tr5 - 9tr VND/tháng", (7_500_000, 9_000_000, "VND", "month")),
        ("₹3 लाख - ₹5 लाख प्रति वर्ष", (300_000, 500_000, "INR", "year")),
        ("£30,000+bonus", (30_000, 30_000, "GBP", None)),
        ("月給22万8000円〜", (228_000, None, "JPY", "month")),
        ("時給1,250円～1,400円", (1_250, 1_400, "JPY", "hour")),
        ("RMB 8千-1.1万/月", (8_000, 11_000, "CNY", "month")),
        ("연봉 4천만원 이상", (40_000_000, None, "KRW", "year")),
        ("연봉 1억 2,000만원", (120_000_000, 120_000_000, "KRW", "year")),
        ("₹90 lakh - 1.1 crore a year", (9_000_000, 11_000_000, "INR", "year")),
        ("₹14L - ₹20L", (1_400_000, 2_000_000, "INR", None)),
        ("Rp 6,5 - 9 juta per bulan", (6_500_000, 9_000_000, "IDR", "month")),
        ("20,000 ถึง 26,000 บาท/เดือน", (20_000, 26_000, "THB", "month")),
        ("OTE £90,000, basic salary £45,000", (45_000, 45_000, "GBP", None)),
        ("$70k base / $140k OTE", (70_000, 70_000, "USD", None)),
        ("60-70k", (60_000, 70_000, None, None)),
        ("45-55 k€ brut annuel", (45_000, 55_000, "EUR", "year")),
        ("40K€-50K€", (40_000, 50_000, "EUR", None)),
        ("50-60.000 EUR", (50_000, 60_000, "EUR", None)),
        ("2\u202f100,50 € par mois", (2_100.5, 2_100.5, "EUR", "month")),
        ("ab 14,50 €/Std.", (14.5, None, "EUR", "hour")),
        ("€ 3.100,- tot € 4.250,- bruto per maand", (3_100, 4_250, "EUR", "month")),
        ("₹8,00,000 - ₹12,50,000 a year", (800_000, 1_250_000, "INR", "year")),
        ("12-18 LPA", (1_200_000, 1_800_000, None, "year")),
        ("R$ 4.500,00 por mês", (4_500, 4_500, "BRL", "month")),
        ("15 000 – 21 000 zł brutto / mies.", (15_000, 21_000, "PLN", "month")),
        ("45 000 – 60 000 Kč", (45_000, 60_000, "CZK", None)),
        ("від 30 000 грн", (30_000, None, "UAH", None)),
        ("38 000 kr/mån", (38_000, 38_000, None, "month")),
        ("Grade 7 - £36,000 to £44,000", (36_000, 44_000, "GBP", None)),
        ("Stipend: 900 € brut/month", (900, 900, "EUR", "month")),
        ("Schaal 11 € 4.024 - € 6.110", (4_024, 6_110, "EUR", None)),
        ("$58K - $79K (Clearpane est.)", None),
        ("$58K - $79K (Employer est.)", (58_000, 79_000, "USD", None)),
        ("$2,900 every two weeks", None),
        ("Competitive", None),
        ("$0 - $0", None),
        ("TV-L E 13", None),
        ("Scale 10, 25 days of holiday", None),
        ("According to the 2026 collective agreement", None),
        ("$2,900 bi-weekly", None),
        (None, None),
    ],
)
def test_labelled_pay(text, expected):
    salary = parse_salary(text)
    assert (salary and (salary.minimum, salary.maximum, salary.currency, salary.period)) == expected


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("en", "The base pay is between $98,000 and $131,000 a year.", (98_000, 131_000, "USD", "year")),
        ("en", "Pay goes from $80,000/year in small towns up to $95,000/year.", (80e3, 95e3, "USD", "year")),
        ("en", "A $3,000 sign-on bonus. We pay $24 an hour.", (24, 24, "USD", "hour")),
        ("en", "Annual salary range\n\n$70,000—$90,000 USD", (70_000, 90_000, "USD", "year")),
        ("en", "Pay minimum:\n$61,000 annual\nPay maximum\n$72,000 annual", (61_000, 72_000, "USD", "year")),
        ("en", "A salary from €3,000 (scale 9) to €4,000 gross per month.", (3_000, 4_000, "EUR", "month")),
        ("en", "**Pay:** $23\\.10 \\- $29\\.00 per hour", (23.1, 29, "USD", "hour")),
        ("en", "Salary £38,000 with an annual bonus", (38_000, 38_000, "GBP", None)),
        ("en", "Pay: CHF 70'000 bis 80'000 pro Jahr", (70_000, 80_000, "CHF", "year")),
        ("en", "A salary of €2,900 a month at first, rising to €3,700", (2_900, 3_700, "EUR", "month")),
        ("en", "Hourly rate: 35", (35, 35, None, "hour")),
        ("en", "Earn $1,400 - $1,800 weekly", (1_400, 1_800, "USD", "week")),
        ("en", "Starting at $17/hour, paid weekly", (17, None, "USD", "hour")),
        ("de", "Das Jahresgehalt liegt zwischen 55.000 und 65.000 Euro.", (55_000, 65_000, "EUR", "year")),
        ("de", "Mindestgehalt von EUR 2.850,00 brutto pro Monat", (2_850, None, "EUR", "month")),
        ("de", "Du bekommst 15,50 € pro Stunde.", (15.5, 15.5, "EUR", "hour")),
        ("fr", "Rémunération de 38 000 à 42 000 € brut par an", (38_000, 42_000, "EUR", "year")),
        ("fr", "TJM : 550€", (550, 550, "EUR", "day")),
        ("fr", "Salaire : 12,50 € de l'heure", (12.5, 12.5, "EUR", "hour")),
        (
            "fr",
            "Salaire : Mensuel de 1900.0 Euros à 2100.0 Euros sur 12 mois",
            (1_900, 2_100, "EUR", "month"),
        ),
        ("nl", "Wij bieden tussen de €3.400 en €4.800 bruto per maand.", (3_400, 4_800, "EUR", "month")),
        ("es", "Ofrecemos entre 24.000 y 28.000 € brutos anuales", (24_000, 28_000, "EUR", "year")),
        ("it", "RAL compresa tra 28.000 € e 32.000 €", (28_000, 32_000, "EUR", "year")),
        ("it", "RAL: 30-35K", (30_000, 35_000, None, "year")),
        ("sv", "Månadslön på 34 000 kr", (34_000, 34_000, "SEK", "month")),
        ("en", "We raised $40M in Series B funding.", None),
        ("en", "Competitive salary and a $1,500 learning budget per year", None),
        ("en", "Competitive pay, with tuition help of up to $5,250 per year", None),
        ("en", "Our customer base spends $20,000 a month.", None),
        ("en", "Close deals of $50k-$200k", None),
        ("en", "Good pay, a 401k and 5 years of PHP 8.", None),
        ("en", "An extra $4 per hour on night shifts", None),
        ("en", "Base salary plus $10,000 commission", None),
        ("en", "Life cover of £100,000 on top of your salary", None),
        ("de", "Gutes Gehalt und 50 € Gutschein pro Monat", None),
        ("fr", "Tickets restaurant de 9 € par jour", None),
        ("nl", "Een bonus van € 1.500 bruto per jaar", None),
    ],
)
def test_pay_in_prose(language, text, expected):
    facts = read_prose("", text, language=language)
    found = tuple(facts[field].value if field in facts else None for field in FIELDS)
    assert found == (expected or (None,) * 4)


@pytest.mark.parametrize(
    ("sign", "country", "code"),
    [("$", "CA", "CAD"), ("$", None, "USD"), ("kr", "NO", "NOK"), ("kr", None, None), ("eur", None, "EUR")],
)
def test_a_shared_sign_follows_the_country(sign, country, code):
    assert currency_code(sign, country) == code


@pytest.mark.parametrize(
    ("label", "period"),
    [
        ("YEAR", "year"),
        ("per-hour-wage", "hour"),
        ("monatlich", "month"),
        ("BI_WEEKLY", None),
        ("2 WEEK", None),
        ("semi-monthly", None),
        ("once", None),
    ],
)
def test_periods(label, period):
    assert salary_period(label) == period


@pytest.mark.parametrize(
    "body",
    [
        "Good pay, and responsibility for a $3,000,000 P&L.",
        "Salary: competitive, and you will look after our $250,000 machines",
        "We offer good pay. Our members have won $70,000 on average.",
        "Compensation is fair and you will handle cases of up to $250,000.",
        "You will run a €40,000 - €50,000 annual programme.",
    ],
)
def test_an_amount_that_describes_something_else_is_no_pay(body):
    assert "salary" not in read_prose("Manager", body, language="en")


@pytest.mark.parametrize(
    ("language", "body"),
    [
        ("en", "You will sell homes at between $250,000 and $350,000."),
        ("en", "Our clients earn $200,000 - $300,000 a year."),
        ("de", "Sie leiten Baustellen von 100.000 bis 150.000 Euro."),
        ("it", "Gestirai cantieri da 100.000 € a 150.000 €."),
        ("id", "Kami melayani 5-7 juta pelanggan per bulan."),
    ],
)
def test_a_range_of_the_size_of_pay_needs_words_that_offer_it(language, body):
    assert "salary" not in read_prose("", body, language=language)


@pytest.mark.parametrize(
    ("language", "body", "pay"),
    [
        ("en", "Top performers earn $150,000 - $250,000 a year. The base is $50,000 a year.", 50_000),
        ("en", "£25,000 per annum with first year earnings of £45,000 - £55,000.", 25_000),
        ("fr", "Package de 70 000 € à 80 000 € par an, dont un fixe de 45 000 € par an.", 45_000),
        ("es", "Salario total: 50.000 - 60.000 € al año. Salario fijo: 35.000 € al año.", 35_000),
        ("en", "We offer a CTC of 12 LPA.", 1_200_000),
        ("de", "Wir bieten dir 50.000 bis 60.000 Euro.", 60_000),
    ],
)
def test_the_fixed_pay_is_found_in_a_sentence(language, body, pay):
    assert read_prose("", body, language=language)["salary_max"].value == pay


def test_base_pay_wins_over_on_target_earnings_on_an_earlier_line():
    facts = read_prose("Seller", "Compensation: $160,000 OTE\nThe base salary is $80,000.", language="en")
    assert facts["salary_max"].value == 80_000


@pytest.mark.parametrize(
    ("text", "number"),
    [("52.000", 52_000), ("1 234,50 €", 1_234.5), ("$60k", 60_000), ("8,00,000", 800_000), ("12 cats", None)],
)
def test_a_number_is_read_however_it_is_written(text, number):
    assert parse_number(text) == number

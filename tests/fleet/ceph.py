"""A real S3 server on loopback: Ceph's monitor, one in-memory OSD and its gateway."""

import shutil
import subprocess
import time
import uuid

import httpx

from tests.support import free_port, missing

ACCESS_KEY, SECRET_KEY = "jobcache-test", "jobcache-test-secret"

CONFIG = """
[global]
fsid = {fsid}
mon_host = [v2:127.0.0.1:{monitor_port}]
public_addr = 127.0.0.1
cluster_addr = 127.0.0.1
auth_cluster_required = none
auth_service_required = none
auth_client_required = none
ms_mon_client_mode = crc
run_dir = {folder}
crash_dir = {folder}
admin_socket =
log_file = {folder}/$name.log
mon_cluster_log_file = {folder}/cluster.log
mon_data = {folder}/mon
mon_data_avail_crit = 0
osd_data = {folder}/osd
osd_objectstore = memstore
osd_pool_default_size = 1
osd_pool_default_pg_num = 4
osd_pool_default_pgp_num = 4
osd_crush_chooseleaf_type = 0
paxos_propose_interval = 0.05
rgw_data = {folder}
rgw_frontends = beast endpoint=127.0.0.1:{port}
rgw_thread_pool_size = 8
[mon]
public_addr = 127.0.0.1:{monitor_port}
"""


def use_test_keys(monkeypatch):
    """With these set, boto3 looks nowhere else for credentials."""
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", ACCESS_KEY)
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", SECRET_KEY)
    monkeypatch.setenv("AWS_DEFAULT_REGION", "us-east-1")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")


class Ceph:
    def __init__(self, folder):
        if not all(map(shutil.which, ("ceph", "ceph-mon", "ceph-osd", "radosgw", "radosgw-admin"))):
            missing("Ceph is not installed (Debian: radosgw ceph-mon ceph-osd)")
        port = free_port()
        self.url = f"http://127.0.0.1:{port}"
        self._folder, self._daemons = folder, []
        (folder / "osd").mkdir()
        config = CONFIG.format(fsid=uuid.uuid4(), monitor_port=free_port(), port=port, folder=folder)
        (folder / "ceph.conf").write_text(config, encoding="utf-8")

    def __enter__(self):
        try:
            self._run("ceph-mon", "--mkfs", "-i", "a")
            self._start("ceph-mon", "-i", "a")
            self._run("ceph", "osd", "create")
            self._run("ceph-osd", "--mkfs", "-i", "0")
            self._start("ceph-osd", "-i", "0")
            self._run("radosgw-admin", "user", "create", "--uid=test", "--display-name=test",
                      f"--access-key={ACCESS_KEY}", f"--secret-key={SECRET_KEY}")  # fmt: skip
            self.start_gateway()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        while self._daemons:
            self._stop_last()

    def start_gateway(self):
        self._start("radosgw")
        deadline = time.monotonic() + 120
        while True:
            try:
                httpx.get(self.url, trust_env=False, timeout=60)
                return
            except httpx.TransportError:
                assert time.monotonic() < deadline, f"radosgw did not start; see {self._folder}"
                time.sleep(0.2)

    def stop_gateway(self):
        self._stop_last()

    def new_bucket(self):
        """Its name, and a client of our own to look into it."""
        import boto3

        s3 = boto3.client("s3", endpoint_url=self.url, aws_access_key_id=ACCESS_KEY,
                          aws_secret_access_key=SECRET_KEY, region_name="us-east-1")  # fmt: skip
        name = uuid.uuid4().hex
        s3.create_bucket(Bucket=name)
        return name, s3

    def _command(self, program, *arguments):
        return [program, "-c", str(self._folder / "ceph.conf"), *arguments]

    def _run(self, *command):
        done = subprocess.run(self._command(*command), capture_output=True, timeout=180)
        assert done.returncode == 0, done.stderr.decode()

    def _start(self, *command):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self._daemons.append(subprocess.Popen([*self._command(*command), "-f"], **quiet))

    def _stop_last(self):
        daemon = self._daemons.pop()
        daemon.kill()
        daemon.wait()

import http.client
import json
import re
import subprocess
import unittest

from harness import BIN_DIR, PATIENCE, Server, is_sanitized, main


class Observer(unittest.TestCase):
    def start(self, crowd=20):
        self.server = Server(self, "observed", "0", str(crowd), "Metrics.Internal")

    def fetch(self, path, method="GET", **headers):
        connection = http.client.HTTPConnection(self.server.host, self.server.port, timeout=PATIENCE)
        self.addCleanup(connection.close)
        connection.request(method, path, headers=headers)
        response = connection.getresponse()
        response.text = response.read().decode()
        return response

    def test_listens_on_loopback_and_refuses_a_foreign_host(self):
        self.start()
        self.assertEqual(self.server.host, "127.0.0.1")
        for host in ("localhost", "LOCALHOST:9000", "127.0.0.1:1", "[::1]:80", "[::1]", "metrics.internal:8642"):
            self.assertEqual(self.fetch("/metrics", Host=host).status, 200, host)
        for host in ("example.com", "localhost.example.com", "127.0.0.1.example.com", "192.0.2.1", "localhost:x", ""):
            for path in ("/", "/state", "/metrics"):
                self.assertEqual(self.fetch(path, Host=host).status, 403, host)
        for headers in (b"", b"Host: localhost\r\nHost: example.com\r\n"):
            self.assertRegex(self.server.send_raw(b"GET /state HTTP/1.1\r\n" + headers + b"\r\n"), rb"^HTTP/1.1 403")

    def test_is_read_only_and_serves_only_its_own_files(self):
        self.start()
        for method in ("POST", "PUT", "DELETE"):
            self.assertEqual(self.fetch("/state", method).status, 405)
        self.assertEqual(self.fetch("/../../etc/passwd").status, 404)
        self.assertEqual(self.fetch("/", "HEAD").text, "")
        self.assertIn("default-src 'self'", self.fetch("/?any=query").headers["Content-Security-Policy"])

    def test_outlasts_rubbish_and_stalled_clients(self):
        self.start()
        self.server.connect().sendall(b"GET / HT")
        self.assertRegex(self.server.send_raw(b"\x00\xff rubbish\r\n\r\n"), rb"^HTTP/1.1 400")
        self.assertEqual(self.fetch("/").status, 200)

    def test_metrics_are_in_the_prometheus_text_format(self):
        self.start()
        response = self.fetch("/metrics")
        self.assertTrue(response.headers["Content-Type"].startswith("text/plain; version=0.0.4"))
        family = r'# HELP (\w+) [^\n\\]+\n# TYPE \1 (?:counter|gauge)\n(?:\1(?:\{\w+="\w+"\})? [\d.e+-]+\n)+'
        self.assertRegex(response.text, rf"\A(?:{family})+\Z")
        samples = dict(re.findall(r"^(errand\S+) (\S+)$", response.text, re.MULTILINE))
        self.assertEqual(samples["errand_processes"], "27")
        self.assertEqual(samples["errand_crashes_total"], "1")
        self.assertEqual(samples["errand_restarts_total"], "1")
        self.assertEqual(samples["errand_workers"], "2")
        self.assertEqual(samples['errand_dropped_messages_total{cause="full"}'], "0")
        self.assertIn('errand_worker_busy_seconds_total{worker="1"}', samples)

    def test_the_state_stays_small_with_a_million_children(self):
        crowd = 2000 if is_sanitized("observed") else 1_000_000
        self.start(crowd)
        text = self.fetch("/state").text
        self.assertLess(len(text), 100_000)
        (top,) = json.loads(text)["tree"]["children"]
        (shown,) = (child for child in top["children"] if child["label"] == "crowd")
        self.assertEqual(len(shown["children"]) + shown["more"], crowd)

    def test_says_why_it_cannot_listen(self):
        self.start()
        result = subprocess.run([BIN_DIR / "observed", str(self.server.port), "0"], capture_output=True, text=True)
        self.assertIn(f"port {self.server.port}: Address already in use", result.stderr)


main("observed")

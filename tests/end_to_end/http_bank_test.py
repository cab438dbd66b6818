import random
import re
import signal
import subprocess
import tempfile
import unittest

from harness import Server, eventually, main

TRANSFERS = """
request = function()
  return wrk.format("POST", "/transfers", nil, math.random(0, 99) .. " " .. math.random(0, 99) .. " " .. math.random(500))
end
"""


def curl(*arguments):
    return subprocess.run(["curl", "-q", "--silent", "--noproxy", "*", *arguments], capture_output=True, text=True).stdout


class HttpBank(unittest.TestCase):
    def setUp(self):
        self.server = Server(self, "http_bank", "0")

    def status(self, path, *options):
        return int(curl("--output", "/dev/null", "--write-out", "%{http_code}", *options, self.server.url + path))

    def balances(self):
        return [int(line) for line in curl(self.server.url + "/accounts/[0-99]").split()]

    def test_listens_on_loopback_and_stops_cleanly(self):
        self.assertEqual(self.server.host, "127.0.0.1")
        self.server.connect().sendall(b"GET /accounts/1 HT")
        self.assertEqual(self.server.stop(signal.SIGINT), "stopped\n")

    def test_a_transfer_moves_money_unless_it_overdraws(self):
        self.assertEqual(self.status("/transfers", "--data", "0 1 250"), 200)
        self.assertEqual(self.status("/transfers", "--data", "0 2 751"), 409)
        self.assertEqual(self.balances(), [750, 1250] + [1000] * 98)

    def test_a_malformed_or_oversized_request_gets_a_4xx_and_touches_no_account(self):
        for order in ("", "0 1", "0 1 -5", "0 1 0", "0 1 5.5", "0 1 5 6", "0 1 five", "0 1 99999999999999999999"):
            self.assertEqual(self.status("/transfers", "--data", order), 400, order)
        self.assertEqual(self.status("/transfers", "--data", "0 100 5"), 404)
        self.assertEqual(self.status("/accounts/100"), 404)
        self.assertEqual(self.status("/transfers"), 405)
        padded = "0 1 5" + " " * 100_000
        self.assertEqual(self.status("/transfers", "--data", padded), 413)
        self.assertEqual(self.status("/transfers", "--data", padded, "--header", "Transfer-Encoding: chunked"), 413)
        self.assertEqual(self.status("/transfers", "--data", "0 1 5", "--header", "Padding: " + "x" * 100_000), 431)

        post = b"POST /transfers HTTP/1.1\r\n"
        for request in (
            b"HELLO\r\n\r\n",
            post + b"Content-Length: 6\r\n\r\n0 1 5",
            post + b"Content-Length: -5\r\n\r\n0 1 5",
            post + b"Content-Length: 5\r\nContent-Length: 6\r\n\r\n0 1 50",
            post + b"Transfer-Encoding: chunked\r\n\r\n5\r\n0 1 5\r\nrubbish\r\n\r\n",
            post + b"Content-Length: 5000000\r\n\r\n0 1 5" + b" " * 4_999_995,
            *(random.Random(seed).randbytes(3000) for seed in range(10)),
        ):
            self.assertRegex(self.server.send_raw(request), rb"^HTTP/1.1 4\d\d ", request[:80])
        self.assertEqual(self.balances(), [1000] * 100)
        self.assertEqual(self.server.log(), "")

    def test_the_total_is_kept_under_wrk_while_another_client_stalls(self):
        idle = self.server.descriptors() + 1
        self.server.connect().sendall(b"POST /transfers HTTP/1.1\r\nContent-Length: 9\r\n\r\n0 1")
        with tempfile.NamedTemporaryFile("w", suffix=".lua") as script:
            script.write(TRANSFERS)
            script.flush()
            command = ["wrk", "-t1", "-c50", "-d2s", "--timeout", "60s", "-s", script.name, self.server.url]
            report = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        self.assertNotIn("Socket errors", report)
        self.assertGreater(int(re.search(r"(\d+) requests in", report)[1]), 50)
        eventually(lambda: self.server.descriptors() <= idle)
        balances = self.balances()
        self.assertEqual(sum(balances), 100_000)
        self.assertGreaterEqual(min(balances), 0)
        self.assertGreater(len(set(balances)), 10)


main("curl", "wrk")

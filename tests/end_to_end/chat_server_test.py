import concurrent.futures
import contextlib
import random
import resource
import signal
import socket
import struct
import subprocess
import unittest

from harness import BIN_DIR, Server, eventually, is_sanitized, main


class Chatter:
    def __init__(self, server, name=None, room=None, **options):
        self.socket = server.connect(**options)
        self.lines = server.test.enterContext(self.socket.makefile("rb"))
        server.test.assertIn("welcome", self.hear())
        for command, value in (("/name", name), ("/join", room)):
            if value:
                self.say(f"{command} {value}")
                server.test.assertIn(value, self.hear())

    def say(self, line):
        self.socket.sendall(line.encode() + b"\r\n")

    def hear(self):
        """Empty once the server has closed the connection."""
        with contextlib.suppress(ConnectionResetError):
            return self.lines.readline().decode(errors="replace").rstrip("\n")
        return ""


class ChatServer(unittest.TestCase):
    def start(self, idle_seconds=300, **options):
        return Server(self, "chat_server", "0", "127.0.0.1", str(idle_seconds), **options)

    def assert_heard_by_itself(self, chatter):
        chatter.say("still here")
        self.assertTrue(chatter.hear().endswith(": still here"))

    def test_listens_on_loopback_by_default(self):
        self.assertEqual(Server(self, "chat_server", "0").host, "127.0.0.1")

    def test_a_line_reaches_its_room_and_no_other(self):
        server = self.start()
        one, two, three = Chatter(server, "one", "red"), Chatter(server, "two", "red"), Chatter(server, "three")
        one.say("hello\x1b[2J")
        self.assertEqual([one.hear(), two.hear()], ["one: hello[2J"] * 2)
        two.say("/join lobby")
        two.hear()
        three.say("hi")
        self.assertEqual([two.hear(), three.hear()], ["three: hi"] * 2)
        self.assert_heard_by_itself(one)

    def test_an_idle_client_is_sent_away_though_others_talk(self):
        server = self.start(idle_seconds=2)
        talker, listener = Chatter(server), Chatter(server)
        for _ in range(100_000):
            self.assert_heard_by_itself(talker)
            if (line := listener.hear()).startswith("*"):
                break
        self.assertEqual([line, listener.hear()], ["* you were idle for too long", ""])
        self.assert_heard_by_itself(talker)

    def test_a_slow_reader_is_evicted_and_the_rest_lose_nothing(self):
        server = self.start()
        slow = Chatter(server, receive_buffer=1024)
        talkers = [Chatter(server, f"talker{number}") for number in range(30)]
        open_at_first = server.descriptors()
        lines = [f"{number} {'x' * 900}" for number in range(45)]
        for talker in talkers:
            talker.say("\n".join(lines))
        with concurrent.futures.ThreadPoolExecutor(len(talkers)) as threads:
            heard = list(threads.map(lambda talker: [talker.hear() for _ in range(30 * 45)], talkers))
        for each in heard:
            self.assertEqual([line for line in each if line.startswith("talker7:")], [f"talker7: {line}" for line in lines])
        eventually(lambda: server.descriptors() == open_at_first - 1)
        self.assertLess(len(list(iter(slow.hear, ""))), 30 * 45)

    def test_a_client_that_disconnects_stalls_or_sends_rubbish_costs_only_its_own_process(self):
        server = self.start()
        bystander = Chatter(server, room="quiet")
        open_at_first = server.descriptors()
        Chatter(server).socket.sendall(b"half a li")
        for seed in range(20):
            rude = server.connect()
            rude.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            rude.sendall(random.Random(seed).randbytes(seed * 200))
            rude.close()
        endless = Chatter(server, room="alone")
        endless.say("x" * 5000)
        self.assertEqual(endless.hear(), "")
        eventually(lambda: server.descriptors() == open_at_first + 1)
        self.assert_heard_by_itself(bystander)
        self.assertEqual(server.log(), "")

    def test_holds_ten_thousand_connections(self):
        count = 100 if is_sanitized("chat_server") else 10_000
        if resource.getrlimit(resource.RLIMIT_NOFILE)[0] < count + 100:
            self.skipTest("ulimit -n is too low")
        server = self.start()
        crowd = [Chatter(server) for _ in range(count)]
        self.assertGreater(server.descriptors(), count)
        crowd[-1].say("everyone")
        self.assertEqual({chatter.hear() for chatter in crowd}, {"guest: everyone"})
        server.stop()
        self.assertEqual({chatter.hear() for chatter in crowd}, {"* the server is stopping"})

    @unittest.skipIf(is_sanitized("chat_server"), "sanitizers need descriptors of their own")
    def test_outlasts_running_out_of_descriptors(self):
        server = self.start(descriptors=20)
        early = Chatter(server)
        crowd = [server.connect() for _ in range(40)]
        eventually(lambda: "Too many open files" in server.log())
        self.assert_heard_by_itself(early)
        for client in crowd:
            client.close()
        self.assert_heard_by_itself(Chatter(server))

    def test_stops_cleanly_on_either_signal(self):
        for how in (signal.SIGINT, signal.SIGTERM):
            server = self.start()
            chatter = Chatter(server)
            self.assertEqual(server.stop(how), "stopped\n")
            self.assertEqual([chatter.hear(), chatter.hear()], ["* the server is stopping", ""])
            self.assertEqual(server.log(), "")

    def test_says_why_it_cannot_listen(self):
        taken = str(self.start().port)
        result = subprocess.run([BIN_DIR / "chat_server", taken], capture_output=True, text=True)
        self.assertEqual(result.returncode, 1)
        self.assertIn("Address already in use", result.stderr)


main()

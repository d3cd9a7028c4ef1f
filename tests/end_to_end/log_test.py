"""The forms of the log, and its limit."""

import json

from harness import ServerTest, run


class LogTest(ServerTest):
    async def test_each_line_of_a_json_log_is_an_object_whatever_its_text(self):
        for name, shown in (('a"\\\n\x1bé', 'a"\\\n\x1bé'), ("cut\udce4", r"cut\xe4")):
            self.server.data = self.folder / name
            self.server.launch(NUMBERHUB_LOG_FORMAT="json")
            await self.server.logs("listening on")
            await self.server.stop()
            events = [json.loads(line) for line in self.server.log().splitlines()]
            for event in events:
                self.assertEqual(list(event), ["time", "level", "message"])
                self.assertRegex(event["time"], r"^\d{4}-\d\d-\d\dT[\d:]{8}\.\d{3}Z$")
            self.assertIn(shown, events[0]["message"])
            self.assertEqual((events[-1]["level"], events[-1]["message"]), ("info", "stopped"))

    def test_the_format_is_a_key_of_the_file(self):
        for name, status in (("json", 0), ("xml", 1)):
            self.server.config.write_text(f'[server]\nlog_format = "{name}"')
            self.assertEqual(run("check", self.server.config).returncode, status)

    def test_a_failed_start_is_an_event_too(self):
        done = run("serve", "--log-format", "json", "--config", self.folder / "missing.toml")
        event = json.loads(done.stderr)
        self.assertEqual((done.returncode, event["level"]), (1, "error"))
        self.assertRegex(event["message"], "^cannot serve: .*missing.toml")

"""A dataset's UI, and what it answers."""

import json
import signal
import socket
from contextlib import closing, contextmanager, suppress
from functools import partial
from http.client import HTTPConnection

import psutil

from tests.commands import start, wait_until


class Served:
    def __init__(self, process, port):
        self.process = process
        self.port = port
        self.address = f"http://127.0.0.1:{port}"

    def ask(self, query):
        with closing(HTTPConnection("127.0.0.1", self.port)) as connection:
            body = json.dumps({"query": query})
            connection.request("POST", "/graphql", body, {"Content-Type": "application/json"})
            [answer] = json.load(connection.getresponse())["data"].values()
        return answer

    def runs(self, job):
        fields = "... on Runs { results { runId status } }"
        return self.ask(f'{{ runsOrError(filter: {{pipelineName: "{job}"}}) {{ {fields} }} }}')[
            "results"
        ]

    def statuses(self, job):
        return [run["status"] for run in self.runs(job)]

    def log(self, run):
        fields = "... on EventConnection { events { ... on MessageEvent { message } } }"
        events = self.ask(f'{{ logsForRun(runId: "{run["runId"]}") {{ {fields} }} }}')["events"]
        return [event["message"] for event in events]

    def stale(self):
        nodes = self.ask("{ assetNodes { assetKey { path } staleStatus } }")
        return {node["assetKey"]["path"][0] for node in nodes if node["staleStatus"] != "FRESH"}

    def failed_partitions(self, asset):
        fields = "assetPartitionStatuses { ... on DefaultPartitionStatuses { failedPartitions } }"
        return self._node(asset, fields)["failedPartitions"]

    def check(self, asset):
        execution = "executionForLatestMaterialization { status }"
        found = self._node(
            asset, f"assetChecksOrError {{ ... on AssetChecks {{ checks {{ {execution} }} }} }}"
        )
        return found["checks"][0]["executionForLatestMaterialization"]["status"]

    def skip_reason(self):
        return " ".join(tick["skipReason"] or "" for tick in self._ticks())

    def let_the_sensor_look(self):
        """Long enough for it to see a change, and for that to settle."""
        for _ in range(3):
            last = self._ticks()
            wait_until(lambda last=last: self._ticks() not in (last, []))

    def kill(self):
        for process in self.family():
            with suppress(psutil.NoSuchProcess):
                process.kill()

    def family(self):
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(self.process.pid)
            return [process, *process.children(recursive=True)]
        return []

    def _node(self, asset, fields):
        [node] = self.ask(f'{{ assetNodes(assetKeys: [{{path: ["{asset}"]}}]) {{ {fields} }} }}')
        return next(iter(node.values()))

    def _ticks(self):
        ticks = "ticks(limit: 1, statuses: [SKIPPED, SUCCESS, FAILURE]) { timestamp skipReason }"
        fields = (
            f"... on RepositoryConnection {{ nodes {{ sensors {{ sensorState {{ {ticks} }} }} }} }}"
        )
        [repository] = self.ask(f"{{ repositoriesOrError {{ {fields} }} }}")["nodes"]
        return repository["sensors"][0]["sensorState"]["ticks"]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def serving(root, env):
    """Ctrl-C must stop it quietly, with all that it started."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    as_a_background_job = partial(signal.signal, signal.SIGINT, signal.SIG_IGN)
    command = ("neuromorph", "ui", "--port", port)
    ui = Served(start(*command, cwd=root, env=env, preexec_fn=as_a_background_job), port)
    try:
        wait_until(lambda: is_listening(port))
        yield ui
    finally:
        family = ui.family()[1:]
        ui.process.send_signal(signal.SIGINT)
        code = ui.process.wait(60)
        alive = [p for p in family if p.is_running() and p.status() != psutil.STATUS_ZOMBIE]
        errors = ui.process.communicate(timeout=60)[1]
    assert code == -signal.SIGKILL or (code == 0 and not alive and "Traceback" not in errors), (
        errors
    )

"""A client of Penstock on grpcio, set up for a cluster."""

import json
from pathlib import Path

import grpc

from penstock.common.v1 import run_pb2
from penstock.executor.v1 import gate_pb2, gate_pb2_grpc, runs_pb2, runs_pb2_grpc

DEADLINE_SECONDS = 10
# One wait. A run can last for weeks, and no connection does.
WAIT_SECONDS = 20
ENDED = {
    run_pb2.RUN_STATUS_SUCCEEDED,
    run_pb2.RUN_STATUS_FAILED,
    run_pb2.RUN_STATUS_CANCELLED,
    run_pb2.RUN_STATUS_KILLED,
}

CHANNEL_OPTIONS = [
    # Round robin over every address of the name, and retries in an outage or under overload.
    ("grpc.service_config", (Path(__file__).parent / "../service-config.json").read_text()),
    ("grpc.service_config_disable_resolution", 1),
    # The defaults of 30 seconds and two minutes can outlast a whole rollout.
    ("grpc.dns_min_time_between_resolutions_ms", 1000),
    ("grpc.max_reconnect_backoff_ms", 2000),
    # Notices a node that has vanished without closing its connections.
    ("grpc.keepalive_time_ms", 10_000),
    ("grpc.keepalive_timeout_ms", 5000),
    # A payload of 4 MiB, and the run around it.
    ("grpc.max_receive_message_length", 16 * 1024 * 1024),
]


def open_channel(address, tls):
    target = f"dns:///{address}"
    if tls:
        return grpc.secure_channel(target, grpc.ssl_channel_credentials(), CHANNEL_OPTIONS)
    return grpc.insecure_channel(target, CHANNEL_OPTIONS)


class Penstock:
    """Make one, and keep it for the life of the process."""

    def __init__(self, gate, runner, api_key, tls=False):
        self.gate = gate_pb2_grpc.GateServiceStub(open_channel(gate, tls))
        self.runs = runs_pb2_grpc.DurableRunServiceStub(open_channel(runner, tls))
        self.metadata = [("authorization", f"Bearer {api_key}")]

    def ask_gate(self, trigger, data):
        """Gives the verdict and the run. If it raises there is none, and nothing may be saved."""
        request = gate_pb2.RunGateRequest(
            trigger=trigger, input_json=json.dumps(data), require_pipeline=True
        )
        return self._call(self.gate.RunGate, request)

    def start_run(self, pipeline, data, idempotency_key):
        """Gives the run's id. The key makes a retry, by gRPC or by you, start nothing more."""
        request = runs_pb2.StartRunRequest(
            pipeline=pipeline, input_json=json.dumps(data), idempotency_key=idempotency_key
        )
        return self._call(self.runs.StartRun, request).run.id

    def wait_run(self, run_id):
        """Gives the run once it has ended."""
        request = runs_pb2.WaitRunRequest(run_id=run_id, timeout={"seconds": WAIT_SECONDS})
        while True:
            run = self._call(self.runs.WaitRun, request, WAIT_SECONDS).run
            if run.status in ENDED:
                return run

    def _call(self, method, request, extra_seconds=0):
        # Within its deadline, a call waits for a connection and does not fail for want of one.
        timeout = DEADLINE_SECONDS + extra_seconds
        return method(request, metadata=self.metadata, timeout=timeout, wait_for_ready=True)

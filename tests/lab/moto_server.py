"""moto's server on a free loopback port, which it writes to the file "port". lab.ec2 runs it as a daemon."""

import json
import os
from datetime import UTC, datetime, timedelta
from pathlib import Path

os.environ["MOTO_EC2_LOAD_DEFAULT_AMIS"] = "false"  # They would be loaded again after every reset.

from moto.core import DEFAULT_ACCOUNT_ID
from moto.ec2.models import ec2_backends
from moto.server import create_backend_app
from werkzeug.serving import make_server


def main() -> None:
    moto = create_backend_app("ec2")

    def serve(environ, start_response):
        if not (path := environ["PATH_INFO"]).startswith("/lab/"):
            return moto(environ, start_response)
        request = json.loads(environ["wsgi.input"].read(int(environ["CONTENT_LENGTH"])))
        {"/lab/reset": ec2_backends.reset, "/lab/backdate": backdate}[path](**request)
        start_response("204 No Content", [])
        return []

    # One request at a time: moto's models have no locks.
    server = make_server("127.0.0.1", 0, serve)
    Path("port.draft").write_text(str(server.port))
    Path("port.draft").rename("port")
    server.serve_forever()


def backdate(region: str, instances: list[str], seconds: float) -> None:
    launched = datetime.now(UTC).replace(tzinfo=None) - timedelta(seconds=seconds)
    for instance in ec2_backends[DEFAULT_ACCOUNT_ID][region].get_multi_instances_by_id(instances):
        instance.launch_time = launched


if __name__ == "__main__":
    main()

"""Misbehaves at `hello` as its argument says, and at a call as the session id says."""

import json
import os
import subprocess
import sys
import time

held: list[int] = []


def write(text: str) -> None:
    sys.stdout.write(text)
    sys.stdout.flush()


def answer(id: int, result: object) -> None:
    write(json.dumps({"jsonrpc": "2.0", "id": id, "result": result}) + "\n")


def misbehave(fault: str, id: int) -> None:
    print(f"about to {fault}", file=sys.stderr, flush=True)
    match fault:
        case "exit":
            sys.exit(3)
        case "exit_leaving_a_child":
            subprocess.Popen(["sleep", "600"])
            sys.exit(3)
        case "close_stdout":
            os.close(1)
        case "hang":
            pass
        case "freeze":
            time.sleep(600)
        case "print":
            write("Loading \x1b[1mmodel\n")
        case "break_json":
            write('{"jsonrpc": "2.0", "id": 1, "result": NaN}\n')
        case "never_end":
            write('{"jsonrpc": "2.0", "id"')
        case "answer_unknown_id":
            answer(id + 1000, "done")
        case "misspell":
            answer(id, {"session": {"events": [{"timestmp": 1}]}})
        case "answer_another_operation":
            answer(id, "done")
        case "answer_null":
            answer(id, None)
        case "refuse":
            error = {"code": -32601, "message": "no such method"}
            write(json.dumps({"jsonrpc": "2.0", "id": id, "error": error}) + "\n")
        case "speak_version_2":
            answer(id, {"version": 2, "abilities": []})
        case "state_a_faulty_profile":
            answer(id, {"version": 1, "profile": {"unsupported_fields": ["events[*].colour"]}})
        case "flood_and_exit":
            sys.stderr.write("noise\n" * 5_000_000 + "last words\n")
            sys.exit(3)
        case "flood":
            sys.stderr.write("noise\n" * 5_000_000)
            answer(id, {"session": None})
        case "exceed_the_limit":
            while True:
                write("x" * 2**20)
        case "answer":
            answer(id, {"session": None})
    if "FIFO" in os.environ:
        open(os.environ["FIFO"], "w").close()


for line in sys.stdin:
    request = json.loads(line)
    if request["method"] == "hello" and sys.argv[1:]:
        misbehave(sys.argv[1], request["id"])
    elif request["method"] == "hello":
        answer(request["id"], {"version": 1, "profile": {}})
    elif request["method"] == "call":
        fault = request["params"]["op"]["get_session"]["session"]["id"]
        if fault == "hold":
            held.append(request["id"])
        elif fault == "behave":
            for id in [request["id"], *held]:
                answer(id, {"session": {"id": str(os.getpid())}})
            held.clear()
        else:
            misbehave(fault, request["id"])
    elif "id" in request:
        answer(request["id"], "done")

import asyncio

from jupyter_client.session import Session

from course_lib import server


def passed_on(monkeypatch, request_type, seconds_of_work):
    """What reaches the browser when a kernel answers one request."""
    session, sent = Session(), []

    def record(connection, stream, parts):
        message = session.deserialize(session.feed_identities(parts)[1])
        sent.append(message["content"].get("execution_state", message["msg_type"]))

    monkeypatch.setattr(server.ZMQChannelsWebsocketConnection, "handle_outgoing_message", record)
    monkeypatch.setattr(server, "QUIET_SECONDS", 0.01)
    connection, request = server.PromptConnection(session=session), session.msg(request_type)

    def publish(kind, **content):
        parts = session.serialize(session.msg(kind, content, parent=request), b"topic")
        connection.handle_outgoing_message("iopub", parts)

    async def answer():
        publish("status", execution_state="busy")
        if seconds_of_work:
            await asyncio.sleep(seconds_of_work)
        publish("comm_msg")
        publish("status", execution_state="idle")
        await asyncio.sleep(0.03)

    asyncio.run(answer())
    return sent


def test_only_a_widgets_quick_answer_loses_its_busy(monkeypatch):
    assert passed_on(monkeypatch, "comm_msg", 0) == ["comm_msg", "idle"]
    assert passed_on(monkeypatch, "comm_msg", 0.03) == ["busy", "comm_msg", "idle"]
    assert passed_on(monkeypatch, "execute_request", 0) == ["busy", "comm_msg", "idle"]

"""Publishes each part's verdict to an MQTT broker, at least once."""

import logging
import secrets
import threading
import time
from collections import deque
from datetime import datetime
from typing import Any

from pydantic import Field, SecretStr
lazy from paho.mqtt.client import Client
lazy from paho.mqtt.enums import CallbackAPIVersion

from tbm.station.config_types import ConfigPath, ConfigTable
from tbm.station.counter_file import CounterFile
from tbm.station.schemas import PartVerdict
from tbm.station.service import StationService
from tbm.station.settings import SettingError
from tbm.station.sinks.base import VerdictSink

CURSOR_FILE = "mqtt-cursor"
PAGE_SIZE = 200
MAX_QUEUED_PARTS = 1000
"""Older entries are dropped from memory during an outage, and read from the records afterwards."""
POLL_SECONDS = 0.5
KEEPALIVE_SECONDS = 10
MAX_RECONNECT_DELAY_SECONDS = 5

logger = logging.getLogger(__name__)


class MqttConfig(ConfigTable):
    host: str = Field(min_length=1)
    port: int = Field(default=1883, ge=1, le=65535, strict=True)
    topic: str = Field(default="tbm/parts", pattern=r"^[^#+\x00]+$", max_length=1000)
    username: str | None = None
    password: SecretStr | None = None
    tls: bool = False
    ca_certificate: ConfigPath | None = None


class MqttSink(VerdictSink):
    """Sends a pass's JSON with QoS 1 as soon as it finishes, and catches up from the records after any interruption.

    The cursor is the pass id up to which the broker has acknowledged every final verdict. It trails by `part_timeout`,
    since a pass can change until then, so a restart repeats the passes of that interval. A store without a cursor
    starts at its newest pass.
    """

    def __init__(self, service: StationService, config: MqttConfig) -> None:
        self._service = service
        self._config = config
        self._cursor_file = CounterFile(service.store.database.path.with_name(CURSOR_FILE))
        self._cursor = 0
        self._queue: deque[PartVerdict] = deque(maxlen=MAX_QUEUED_PARTS)
        self._sent_verdicts: dict[int, str] = {}
        self._has_work = threading.Event()
        self._is_acknowledged = threading.Event()
        self._is_stopping = False
        self._connection_error: str | None = "not connected yet"
        self._loop_error: str | None = None
        self._thread = threading.Thread(target=self._run_loop, daemon=True)
        self._client = self._create_client()

    def start(self) -> None:
        newest_id = self._service.store.database.query_scalar("SELECT max(id) FROM parts") or 0
        stored_cursor = self._cursor_file.read_value()
        self._cursor = newest_id if stored_cursor is None else min(stored_cursor, newest_id)
        self._client.connect_async(self._config.host, self._config.port, KEEPALIVE_SECONDS)
        self._client.loop_start()
        self._thread.start()

    def stop(self) -> None:
        self._is_stopping = True
        self._has_work.set()
        self._thread.join()
        self._client.disconnect()
        self._client.loop_stop()

    def publish_part(self, part: PartVerdict) -> None:
        self._queue.append(part)
        self._has_work.set()

    def get_problems(self) -> list[str]:
        causes = (self._connection_error, self._loop_error)
        return [f"MQTT broker {self._config.host}:{self._config.port}: {cause}" for cause in causes if cause]

    def _create_client(self) -> Client:
        config = self._config
        client = Client(CallbackAPIVersion.VERSION2, client_id=f"tbm{secrets.token_hex(8)}")
        client.reconnect_delay_set(1, MAX_RECONNECT_DELAY_SECONDS)
        client.username_pw_set(config.username, config.password.get_secret_value() if config.password else None)
        if config.tls or config.ca_certificate:
            try:
                client.tls_set(str(config.ca_certificate) if config.ca_certificate else None)
            except OSError as error:
                raise SettingError("mqtt.ca_certificate", f"{config.ca_certificate} cannot be read: {error}") from error
        client.on_connect = self._handle_connect
        client.on_connect_fail = self._handle_connect_failure
        client.on_disconnect = self._handle_disconnect
        client.on_publish = lambda *_: self._is_acknowledged.set()
        return client

    def _handle_connect(self, _client: Client, _data: Any, _flags: Any, reason_code: Any, _properties: Any) -> None:
        self._connection_error = f"connection refused: {reason_code}" if reason_code.is_failure else None
        self._has_work.set()

    def _handle_connect_failure(self, *_callback_arguments: object) -> None:
        self._connection_error = "cannot connect"

    def _handle_disconnect(self, *_callback_arguments: object) -> None:
        self._connection_error = self._connection_error or "connection lost"

    def _run_loop(self) -> None:
        stored_cursor = None
        is_last_iteration = False
        while not is_last_iteration:
            is_last_iteration = self._is_stopping
            self._has_work.clear()
            try:
                if self._client.is_connected():
                    self._send_parts()
                if stored_cursor != self._cursor:
                    self._cursor_file.write_value(self._cursor)
                    stored_cursor = self._cursor
                self._loop_error = None
            except Exception as error:
                if self._loop_error is None and not self._is_stopping:
                    logger.exception("MQTT publishing failed")
                self._loop_error = f"{type(error).__name__}: {error}"
            if not self._is_stopping:
                self._has_work.wait(POLL_SECONDS)

    def _send_parts(self) -> None:
        """Sends up to one page of final passes from the records, and the queue once those are exhausted."""
        parts = self._find_final_parts()
        for part in parts:
            self._send_part(part)
            del self._sent_verdicts[part.id]
            self._cursor = part.id
        if len(parts) == PAGE_SIZE:
            self._has_work.set()
            return
        while self._queue:
            if (part := self._queue.popleft()).id > self._cursor:
                self._send_part(part)

    def _find_final_parts(self) -> list[PartVerdict]:
        """Returns the consecutive passes after the cursor that can no longer change, oldest first."""
        max_start_time = time.time() - self._service.settings.part_timeout
        sql = "SELECT id, time FROM parts WHERE id > ? ORDER BY id LIMIT ?"
        rows = self._service.store.database.execute_sql(sql, (self._cursor, PAGE_SIZE))
        if not rows or rows[0]["time"] > max_start_time:
            return []
        parts = []
        for part in reversed(self._service.part_tracker.find_parts(len(rows), before=rows[-1]["id"] + 1)):
            if part.verdict == "PENDING" or datetime.fromisoformat(part.time).timestamp() > max_start_time:
                break
            parts.append(part)
        return parts

    def _send_part(self, part: PartVerdict) -> None:
        """Blocks until the broker acknowledges `part`. paho retransmits it after a reconnection."""
        if self._sent_verdicts.get(part.id) == part.verdict:
            return
        self._is_acknowledged.clear()
        self._client.publish(self._config.topic, part.model_dump_json(), qos=1)
        while not self._is_acknowledged.wait(POLL_SECONDS):
            if self._is_stopping:
                raise TimeoutError(f"pass {part.id} was not acknowledged before shutdown")
        self._sent_verdicts[part.id] = part.verdict

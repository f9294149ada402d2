"""The listening socket, and the clients that it has."""

from __future__ import annotations

import ipaddress
import socket
import threading

from articulated_sim.bridge.catalog import Catalog
from articulated_sim.bridge.connection import Connection
from articulated_sim.bridge.session import Session
from articulated_sim.errors import InputError
from articulated_sim.runtime.topics.endpoint import Endpoint
from articulated_sim.runtime.topics.messages import Topic

_MOST_CLIENTS = 64
_SEAT_WAIT = 1.0  # for clients that have just left to be counted out [s]
_POLL = 0.1  # how soon the listener sees that it is to stop [s]
_LAST_CALL = 5.0  # how long closing waits for a service call that is under way [s]


class Bridge:
    """Offers an endpoint to Unity within a ``with`` block. Something else runs its player.

    Args:
        endpoint: The simulation's topics and services, which other transports may offer too.
        host: The IP address to listen on. The protocol has no authentication.
        port: The TCP port, or 0 for any free one.

    Attributes:
        port: The port that it listens on, once it does.

    Raises:
        InputError: On entering, if it cannot listen there.
    """

    def __init__(self, endpoint: Endpoint, *, host: str = "127.0.0.1", port: int = 10000) -> None:
        try:
            self.host = ipaddress.ip_address("127.0.0.1" if host == "localhost" else host)
        except ValueError:
            raise InputError(
                f"The bridge's host is {host!r}. Give an IP address of this machine."
            ) from None
        if not 0 <= port < 2**16:
            raise InputError(f"The bridge's port is {port}. Give 1 to 65535, or 0 for a free one.")
        self.port = port
        self._endpoint, self._catalog = endpoint, Catalog(endpoint)
        self._latched: dict[Topic, bytes] = {}
        # It is replaced and never changed, so that the simulation's thread reads it with no lock.
        self._clients: dict[Connection, threading.Thread] = {}
        self._lock, self._closing = threading.Lock(), threading.Event()
        self._seats = threading.Semaphore(_MOST_CLIENTS)
        self._acceptor = threading.Thread(target=self._accept, name="bridge", daemon=True)

    def __enter__(self) -> Bridge:
        family = socket.AF_INET if self.host.version == 4 else socket.AF_INET6
        try:
            self._listener = socket.create_server((str(self.host), self.port), family=family)
        except OSError as error:
            raise InputError(
                f"The bridge cannot listen on {self.host}, port {self.port}: "
                f"{(error.strerror or str(error)).partition(' (')[0]}. Stop the program that has "
                "the port, or choose another port or address."
            ) from error
        self._listener.settimeout(_POLL)
        self.port = self._listener.getsockname()[1]
        if not self.host.is_loopback:
            self._endpoint.warn(
                f"The bridge listens on {self.host}, and its protocol has no authentication: "
                "whoever can reach this machine can command the robot and read its model."
            )
        with self._endpoint.player.turn():
            self._endpoint.failure_listeners.append(self._tell_all)
            self._endpoint.change_listeners.append(self._catalog.follow)
        self._endpoint.attach(self)
        self._acceptor.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        self._acceptor.join()
        self._listener.close()
        self._endpoint.detach(self)
        with self._endpoint.player.turn():
            self._endpoint.failure_listeners.remove(self._tell_all)
            self._endpoint.change_listeners.remove(self._catalog.follow)
        for connection, thread in self._clients.items():
            connection.interrupt()
            thread.join(_LAST_CALL)

    @property
    def client_count(self) -> int:
        """How many clients are connected."""
        return len(self._clients)

    def wants(self, topic: Topic) -> bool:
        """Whether any client is subscribed."""
        return any(client.session.outbox.wants(topic) for client in self._clients)

    def send(self, topic: Topic, message: bytes, stamp: int) -> None:
        """Queue a message for the clients that are subscribed."""
        if topic.latched:
            self._latched[topic] = message
        for client in self._clients:
            client.session.outbox.publish(topic, message)

    def _tell_all(self, text: str) -> None:
        for client in self._clients:
            client.session.show_error(text)

    def _accept(self) -> None:
        while not self._closing.is_set():
            try:
                client, _ = self._listener.accept()
            except TimeoutError:
                continue
            except OSError:  # out of file descriptors, or the client has gone already
                self._closing.wait(_POLL)
                continue
            with self._endpoint.intake.metered():
                self._admit(client)

    def _admit(self, client: socket.socket) -> None:
        connection = Connection(client, Session(self._endpoint, self._catalog, self._latched))
        if not self._seats.acquire(timeout=_SEAT_WAIT):
            connection.serve(f"There are {_MOST_CLIENTS} clients already. Disconnect one.")
            return
        thread = threading.Thread(
            target=self._serve, args=[connection], name="bridge reader", daemon=True
        )
        with self._lock:
            self._clients = {**self._clients, connection: thread}
        thread.start()

    def _serve(self, connection: Connection) -> None:
        try:
            connection.serve()
        finally:
            with self._lock:
                self._clients = {c: t for c, t in self._clients.items() if c is not connection}
            self._seats.release()

"""An endpoint's topics and services by the names, and in the types, that Unity uses."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, TypeVar

from articulated_sim.errors import InputError, suggestion
from articulated_sim.runtime.topics.endpoint import Endpoint
from articulated_sim.runtime.topics.markers import MARKERS
from articulated_sim.runtime.topics.messages import Topic, full_name
from articulated_sim.runtime.topics.offers import Service
from articulated_sim.runtime.topics.rosbags_codec import RosbagsCodec

Offer = TypeVar("Offer", Topic, Service)

ROS_1_CURE = "Choose ROS2 as the protocol under Robotics > ROS Settings."

# rosbags has no services, so each one's request and response are registered as messages.
_STANDARD = "simulation_interfaces"
_RESULT = f"{_STANDARD}/Result result"
_MANAGER = "controller_manager_msgs"
_PARTS = {
    f"{_STANDARD}/msg/Result": "uint8 result\nstring error_message",
    f"{_STANDARD}/msg/SimulationState": "uint8 state",
    f"{_STANDARD}/msg/SimulatorFeatures": (
        "uint16[] features\nstring[] spawn_formats\nstring custom_info"
    ),
}
_SERVICES = {
    "std_srvs/srv/Trigger": ("", "bool success\nstring message"),
    f"{_STANDARD}/srv/StepSimulation": ("uint64 steps", _RESULT),
    f"{_STANDARD}/srv/ResetSimulation": ("uint8 scope", _RESULT),
    f"{_STANDARD}/srv/GetSimulationState": ("", f"{_STANDARD}/SimulationState state\n{_RESULT}"),
    f"{_STANDARD}/srv/SetSimulationState": (f"{_STANDARD}/SimulationState state", _RESULT),
    f"{_STANDARD}/srv/GetSimulatorFeatures": ("", f"{_STANDARD}/SimulatorFeatures features"),
    f"{_MANAGER}/srv/SwitchController": (
        "string[] activate_controllers\nstring[] deactivate_controllers\nint32 strictness\n"
        "bool activate_asap\nbuiltin_interfaces/Duration timeout",
        "bool ok\nstring message",
    ),
}
_CDR_HEADERS = (b"\0\1", b"\0\0")  # little- and big-endian


def make_codec() -> RosbagsCodec:
    """Return a codec for the bridge, or say which extra it needs."""
    return RosbagsCodec(purpose="The Unity bridge", extra="bridge")


def short_type(type_name: str) -> str:
    """Return ``package/Name``, as Unity spells a type."""
    return type_name.replace("/msg/", "/").replace("/srv/", "/")


def check_type(offer: Topic | Service, name: str, type_name: str) -> None:
    """Refuse a registration of `name` with another type than the offer's."""
    kinds = offer.type, getattr(offer, "other_type", "") or offer.type
    if short_type(type_name) not in map(short_type, kinds):
        raise InputError(
            f"{name!r} was registered with the type {type_name!r}. Use {short_type(offer.type)}."
        )


class Catalog:
    """Looks names up as a node would, so that a relative one lies in the endpoint's namespace."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._codec, self._endpoint, self._namespace = make_codec(), endpoint, endpoint.namespace
        self._register_services()
        self.follow()

    def follow(self) -> None:
        """Take up what the endpoint offers now."""
        endpoint, namespace = self._endpoint, self._namespace
        # The connector's Marker has Foxy's layout, and would read ours as garbage.
        sent = [topic for topic in endpoint.outputs if topic != MARKERS]
        self._outputs = {full_name(topic.name, namespace): topic for topic in sent}
        self._inputs = {full_name(topic.name, namespace): topic for topic in endpoint.inputs}
        self._services = {
            full_name(service.name, namespace): service
            for service in endpoint.services
            if service.type in _SERVICES
        }

    def topic_types(self) -> dict[str, str]:
        """Return every topic's type. Unity would take a listed service for a topic."""
        topics = self._outputs | self._inputs
        return {name: short_type(topic.type) for name, topic in sorted(topics.items())}

    def output(self, name: str) -> Topic:
        """Return a topic that can be subscribed to."""
        return self._find(name, self._outputs, "sends no topic")

    def input(self, name: str) -> Topic:
        """Return a topic that can be published."""
        return self._find(name, self._inputs, "takes no topic")

    def service(self, name: str) -> Service:
        """Return a service that can be called."""
        return self._find(name, self._services, "has no service")

    def message(self, topic: Topic, payload: bytes) -> Any:
        """Return the message object in a topic's payload."""
        if topic.other_type:  # their lengths differ, so no payload passes for both
            with suppress(InputError):
                return self._decode(topic.other_type, payload, topic.name)
        return self._decode(topic.type, payload, topic.name)

    def answer(self, service: Service, payload: bytes) -> bytes:
        """Call a service with the request in a payload, and return the response's."""
        if not _SERVICES[service.type][0] and len(payload) == 4:
            payload += b"\0"  # Unity leaves out the byte that stands for no fields
        request = self._decode(_half(service.type, "Request"), payload, service.name)
        return self._codec.encode(_half(service.type, "Response"), service.answer(request))

    def _find(self, name: str, offers: Mapping[str, Offer], lack: str) -> Offer:
        full = full_name(name, self._namespace)
        if full not in offers:
            raise InputError(f"The simulator {lack} named {name!r}. {suggestion(full, offers)}")
        return offers[full]

    def _decode(self, type_name: str, payload: bytes, name: str) -> Any:
        place = f"A message on {full_name(name, self._namespace)} is malformed"
        if not payload.startswith(_CDR_HEADERS):
            raise InputError(f"{place}: it has no CDR header, as in ROS 1. {ROS_1_CURE}")
        try:
            return self._codec.decode(type_name, payload)
        except Exception as error:  # which one rosbags raises depends on its release
            raise InputError(f"{place}. Send a whole {short_type(type_name)}. ({error})") from None

    def _register_services(self) -> None:
        from rosbags.typesys import get_types_from_msg

        definitions = dict(_PARTS)
        for type_name, (request, response) in _SERVICES.items():
            definitions[_half(type_name, "Request")] = request
            definitions[_half(type_name, "Response")] = response
        types: dict[str, Any] = {}
        for type_name, fields in definitions.items():
            types |= get_types_from_msg(fields, type_name)
        self._codec.typestore.register(types)


def _half(service_type: str, half: str) -> str:
    return f"{service_type.replace('/srv/', '/msg/')}_{half}"

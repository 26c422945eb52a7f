"""Loads a prompt from `prompts/`, and adds the workspace's instructions and language."""

from peerage.v1.configuration_pb2 import Configuration
from peerage_domain.configuration import instructions_for
from peerage_models.prompts import load_prompt, with_guidance


def system_prompt(name: str, configuration: Configuration, section: str) -> str:
    return with_guidance(
        load_prompt("peerage_deriver", name),
        instructions=instructions_for(configuration, section),
        language=configuration.language,
    )

"""Agents."""

from hourhand.service.part import Part


class Agents(Part):
    pass

"""The web application."""

from fastapi import FastAPI

from hourhand.scheduler.scheduler import Scheduler
from hourhand.service.service import Service


def build(service: Service, scheduler: Scheduler) -> FastAPI:
    return FastAPI(openapi_url=None)

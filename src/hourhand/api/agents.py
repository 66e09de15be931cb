"""Routes for agents and their heartbeats."""

from fastapi import APIRouter

router = APIRouter()

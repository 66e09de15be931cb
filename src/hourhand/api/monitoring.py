"""Routes for metrics and checks."""

from fastapi import APIRouter

router = APIRouter()

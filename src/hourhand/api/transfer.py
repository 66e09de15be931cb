"""Routes for import, export and apply."""

from fastapi import APIRouter

router = APIRouter()

"""The routes for products and their versions. Their docstrings appear on /docs."""

from concurrent.futures import Future
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query

from tbm.station.products import ProductError, ProductManager, describe_version
from tbm.station.schemas import PageCursor, PageSize, StrictModel


class PageQuery(StrictModel):
    before: PageCursor = None
    limit: PageSize = 100


def create_products_router(products: ProductManager) -> APIRouter:
    router = APIRouter(prefix="/products")

    def check_number(number: int) -> int:
        if number not in products.configs:
            raise HTTPException(404, f"there is no product {number}")
        return number

    def wait_for_change(future: Future[None]) -> dict[str, Any]:
        try:
            future.result()
        except ProductError as error:
            raise HTTPException(409, str(error)) from error
        return get_products()

    @router.get("")
    def get_products() -> dict[str, Any]:
        """The products, and the `active`, `previous` and `shadow` versions. `error` is of the latest change."""
        previous = products.previous_version
        shadow = products.shadow
        return {
            "products": [{"number": config.number, "name": config.name} for config in products.configs.values()],
            "active_number": products.active_number,
            "active": describe_version(products.active_version),
            "previous": previous and describe_version(previous),
            "shadow": shadow and describe_version(shadow.version) | shadow.counts,
            "is_switching": products.is_switching,
            "error": products.last_error,
        }

    @router.post("/{number}/activate")
    def activate_product(number: int) -> dict[str, Any]:
        """Loads the product from disk, or takes it from shadow mode, and answers once new parts use it."""
        return wait_for_change(products.request_switch(check_number(number), "api"))

    @router.post("/rollback")
    def roll_back_product() -> dict[str, Any]:
        """Returns to the version that was active before the latest change."""
        return wait_for_change(products.request_rollback("api"))

    @router.post("/{number}/shadow")
    def start_shadow(number: int) -> dict[str, Any]:
        """Loads the product from disk and runs it in shadow mode: it sees the same frames and decides nothing."""
        return wait_for_change(products.request_shadow(check_number(number), "api"))

    @router.delete("/shadow")
    def stop_shadow() -> dict[str, Any]:
        """Ends shadow mode."""
        return wait_for_change(products.request_shadow(None, "api"))

    @router.get("/disagreements")
    def get_disagreements(query: Annotated[PageQuery, Query()]) -> list[dict[str, Any]]:
        """The records, by `id` and newest first, to which a shadow model gave another verdict."""
        return products.log.find_disagreements(query.limit, query.before)

    @router.get("/events")
    def get_events(query: Annotated[PageQuery, Query()]) -> list[dict[str, Any]]:
        """The audit log of starts, switches, rollbacks, shadow runs and failed changes, newest first."""
        return products.log.find_events(query.limit, query.before)

    return router

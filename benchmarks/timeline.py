"""Jumps to months of a large made-up collection in Chromium: the time, the page's elements, and its memory.

Usage: python -m benchmarks.timeline [--photos 100000] [--jumps 240] [--keep]

The photos have no files, so the browser is handed a drawn thumbnail for each, which it decodes anew.
"""

import argparse
import io
import os
import random
import shutil
import time
from statistics import median, quantiles

import psutil
from playwright.sync_api import sync_playwright

from benchmarks.harness import hardware, serving
from benchmarks.synthetic import fill
from pictag.collection import Collection
from pictag.store.store import drop
from tests.support.pictures import drawing

SHOWN = """() => !document.querySelector(".tile-to-come") && document.querySelector(".tile")
    && [...document.querySelectorAll(".tile img")].every((image) => image.complete)"""


def page_megabytes():
    renderers = (
        own for own in psutil.Process().children(True) if "--type=renderer" in " ".join(own.cmdline())
    )
    return max(own.memory_info().rss for own in renderers) / 1e6


def jump_about(page, jumps):
    tools, chance = page.context.new_cdp_session(page), random.Random(0)
    box = page.get_by_role("slider", name="Timeline").bounding_box()
    print(
        "| jumps | median, ms | 95th percentile, ms | most elements | script heap, MB | the page's process, MB |"
    )
    print("|---|---|---|---|---|---|")
    for quarter in range(1, 5):
        times, elements = [], []
        for _ in range(jumps // 4):
            start = time.perf_counter()
            page.mouse.click(box["x"] + 20, box["y"] + box["height"] * chance.random())
            page.wait_for_function(SHOWN)
            times.append(1000 * (time.perf_counter() - start))
            elements.append(page.locator("*").count())
        tools.send("HeapProfiler.collectGarbage")
        heap = tools.send("Runtime.getHeapUsage")["usedSize"] / 1e6
        print(
            f"| {quarter * len(times)} | {median(times):.0f} | {quantiles(times, n=20)[-1]:.0f} | {max(elements)} "
            f"| {heap:.1f} | {page_megabytes():.0f} |"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photos", type=int, default=100_000)
    parser.add_argument("--jumps", type=int, default=240)
    parser.add_argument("--keep", action="store_true", help="keep the index, and use the one that was kept")
    arguments = parser.parse_args()
    collection = Collection("benchmark-timeline", home=os.environ.get("PICTAG_HOME"))
    fill(collection, arguments.photos, tagged=True, grow=arguments.keep)
    drawing(0, (660, 440)).save(thumbnail := io.BytesIO(), "WEBP")
    print(f"{arguments.photos:,} photos on {hardware()}\n")
    with serving(collection) as (url, token), sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        page.route(
            "**/thumbnail?*", lambda own: own.fulfill(body=thumbnail.getvalue(), content_type="image/webp")
        )
        page.goto(f"{url}?token={token}")
        page.wait_for_function(SHOWN)
        # The first gallery of an index copies its vectors in the background. A sentence waits for that.
        page.request.get(
            f"{url}api/search?q=a+red+boat", headers={"authorization": f"Bearer {token}"}, timeout=0
        )
        jump_about(page, arguments.jumps)
    if not arguments.keep:
        drop(collection.engine, collection.name, collection.mirrors)


if __name__ == "__main__":
    main()

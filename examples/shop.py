"""Make the small index that the other examples work on: python shop.py URL INDEX FOLDER

It stands for an index that you already have, so it is made without pictag. Half of the products have a label.
"""

import base64
import json
import random
import sys
from pathlib import Path
from urllib.parse import unquote, urlsplit
from urllib.request import Request, urlopen

from PIL import Image, ImageDraw

COLOURS = {"red": (220, 30, 30), "green": (30, 160, 30), "blue": (30, 30, 220)}
SEASONS = {"red": "autumn", "green": "spring", "blue": "winter"}


def send(method: str, url: str, body: str, headers: dict | None = None) -> dict:
    headers = {"Content-Type": "application/json", **(headers or {})}
    if login := urlsplit(url).netloc.rpartition("@")[0]:
        url = url.replace(f"{login}@", "", 1)
        headers["Authorization"] = "Basic " + base64.b64encode(unquote(login).encode()).decode()
    with urlopen(Request(url, body.encode(), headers, method=method)) as answer:
        return json.load(answer)


def main(url: str, index: str, folder: str) -> None:
    chance, lines = random.Random(0), []
    Path(folder).mkdir(parents=True, exist_ok=True)
    for number in range(36):
        name = list(COLOURS)[number % 3]
        colour = tuple(level + chance.randint(-20, 20) for level in COLOURS[name])
        image = Image.new("RGB", (128, 128), "white")
        ImageDraw.Draw(image).ellipse((10, 10, 118, 118), colour)
        image.save(Path(folder, f"{number}.png"))
        product = {
            "price": number,
            "labels": [name, SEASONS[name]] if number < 18 else [],
            "photo": {"path": f"{number}.png", "embedding": [level / 255 for level in colour]},
        }
        lines += [{"index": {"_id": f"sku-{number}"}}, product]
    send("PUT", f"{url}/{index}", json.dumps({"mappings": {"properties": {"labels": {"type": "keyword"}}}}))
    send("POST", f"{url}/{index}/_bulk?refresh=true", "".join(json.dumps(line) + "\n" for line in lines))


if __name__ == "__main__":
    main(*sys.argv[1:])

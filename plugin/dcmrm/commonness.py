"""The share of everyday photos that show a word: P(v) of Eq. 4. Model-labelled, from no data set.

On COCO's photos it ranked better than no prior, and better than counts from a corpus of captions.
"""

_WORDS = {
    0.5: """
        person
    """,
    0.2: """
        man, woman, sky, tree, plant, clothing, shirt, building, furniture
    """,
    0.08: """
        child, group of people, smile, animal, grass, leaf, food, water, cloud, blue sky, street, road, wall,
        window, room, table, chair, pants, shoe, t-shirt, jacket, vehicle, car, sitting, bag, hat
    """,
    0.03: """
        boy, girl, crowd, couple, family, dog, flower, bush, branch, drink, meal, landscape, mountain, hill,
        rock, beach, forest, field, park, lawn, sea, night, shadow, overcast, city, sidewalk, sign, fence,
        pole, house, door, roof, plate, bowl, cup, drinking glass, bottle, lamp, shelf, cabinet, handbag,
        backpack, jeans, shorts, dress, sweater, coat, cap, glasses, sunglasses, sneaker, walking, playing,
        sport, toy, sand, dirt, snow, wheel, book, houseplant, bench, sofa, phone, ball, truck, vegetable,
        streetlight, picture frame
    """,
    0.01: """
        baby, toddler, beard, face, hand, cat, bird, horse, palm tree, pine tree, tree trunk, hedge, fruit,
        meat, dessert, bread, cake, salad, sandwich, pizza, cheese, coffee, beer, wine, coast, countryside,
        garden, backyard, trail, meadow, horizon, reflection, lake, river, wave, sun, sunset, dusk, winter,
        autumn, town, skyline, parking lot, traffic, bridge, street sign, traffic light, flag, power line,
        railing, brick wall, trash can, swimming pool, playground, sports field, tower, church,
        apartment building, shop, restaurant, stairs, balcony, ceiling, tile, kitchen, living room, bedroom,
        bathroom, dining room, desk, bed, bookshelf, appliance, refrigerator, oven, stove, sink, mirror,
        curtain, rug, pillow, blanket, towel, clock, vase, flowerpot, countertop, tablecloth, candle,
        wine glass, cutlery, fork, spoon, knife, napkin, computer, laptop, television, monitor, umbrella, box,
        basket, stuffed animal, hoodie, suit, skirt, swimsuit, uniform, scarf, glove, necktie, jersey,
        tank top, helmet, boot, sandal, jewelry, necklace, watch, bus, van, train, bicycle, motorcycle, boat,
        aircraft, airplane, running, jumping, eating, talking, laughing, lying down, party, art, painting,
        statue, sculpture, selfie, portrait, close-up, text, screenshot, black and white, blurry, suv, tire
    """,
    0.003: """
        bride, groom, musician, audience, team, tattoo, mustache, foot, cow, sheep, duck, seagull, pigeon,
        fish, insect, puppy, kitten, tabby cat, labrador, herd, elephant, giraffe, zebra, bear, deer,
        butterfly, autumn leaves, bouquet, flower bed, rose, blossom, wildflower, moss, stick, log,
        Christmas tree, breakfast, dinner, picnic, barbecue, seafood, egg, rice, pasta, soup, burger, hot dog,
        french fries, pastry, cookie, chocolate, sauce, apple, banana, orange, lemon, berry, strawberry,
        tomato, potato, carrot, broccoli, lettuce, onion, sausage, birthday cake, ice cream, donut, tea,
        juice, cocktail, soda, valley, cliff, pebble, mud, desert, island, farm, summit, riverbank,
        underwater, ski slope, splash, stream, pond, waterfall, bay, puddle, night sky, sunrise, moon, rain,
        ice, fog, silhouette, fire, smoke, firework, city lights, string lights, Christmas lights, village,
        highway, dirt road, crosswalk, intersection, plaza, courtyard, cobblestone, railroad, harbor, pier,
        market, stall, zoo, ruin, monument, fountain, airport, runway, train station, stadium, tennis court,
        stage, stop sign, billboard, banner, fire hydrant, gate, stone wall, picnic table, ramp, swing, slide,
        skate park, skyscraper, clock tower, castle, cathedral, museum, cafe, bar, chimney, porch, patio,
        arch, column, dome, tent, driveway, awning, shop window, office, classroom, hallway, armchair, stool,
        coffee table, office chair, microwave, fireplace, chandelier, blinds, faucet, bathtub, shower, toilet,
        jar, can, pot, frying pan, tray, cutting board, water bottle, wine bottle, keyboard, computer mouse,
        camera, microphone, remote control, headphones, cable, pen, suitcase, shopping bag, bucket, gift,
        balloon, ornament, rope, leash, dog collar, stroller, life jacket, teddy bear, doll, kite, frisbee,
        tennis ball, soccer ball, vest, wedding dress, costume, pajamas, bikini, apron, sock, belt, blouse,
        beanie, sun hat, earring, bracelet, ring, goggles, ship, sailboat, pickup truck, license plate,
        soccer, baseball, basketball, tennis, cycling, swimming, surfing, skiing, snowboarding, skateboarding,
        skateboard, surfboard, snowboard, ski, racket, baseball bat, baseball glove, water sport,
        winter sport, climbing, hiking, camping, sleeping, dancing, singing, drinking, cooking, reading,
        shopping, hugging, kissing, holding hands, taking a photo, birthday, wedding, Christmas, festival,
        concert, performance, musical instrument, guitar, drawing, graffiti, mural, aerial view, old photo,
        document, poster, logo, map, tool, scissors, toothbrush, wood
    """,
}

COMMON_WORDS = {word.strip(): share for share, words in _WORDS.items() for word in words.split(",")}

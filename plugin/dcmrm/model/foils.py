"""Texts that a word has to beat, whatever the lexicon. They are never tags.

An encoder's similarities mean little by themselves, and in a lexicon of three words one always comes first.
"""

BLANKS = (
    "a blank black image.",
    "a blank white image.",
    "a blank grey image.",
    "a plain solid colour background.",
    "random noise.",
)

# Broad subjects, spread over what people photograph, so that one of them fits most photos.
_SUBJECTS = """
    people, a man, a woman, a child, a baby, a crowd, a face, a party, a concert, a sport, a ball game,
    a dog, a cat, a bird, a horse, a farm animal, a wild animal, a fish, an insect, a reptile,
    a flower, a tree, a plant, a forest, a garden, a field, a mountain, a desert, a beach, the sea, a river,
    snow, the sky, a sunset, the night, underwater life, a city, a street, a house, a building, a church,
    ruins, a bridge, a statue, a room, a kitchen, an office, a shop, furniture, a car, a bicycle, a boat,
    a train, an aircraft, a meal, fruit, a dessert, a drink, clothes, a toy, a tool, a machine,
    an electronic device, a document, a sign, a painting, a screenshot, a pattern
"""

FOILS = BLANKS + tuple(f"a photo of {subject.strip()}." for subject in _SUBJECTS.split(","))

"""Examples of what a picture can and cannot show, and words that never become tags. Written by a language model."""


def _words(text: str) -> tuple[str, ...]:
    return tuple(word.strip() for word in text.split(","))


VISIBLE = _words(
    """dog, sparrow, plover, falcon, otter, calf, trout, beetle, lizard, crab, feather, paw, nest, oak, fern, tulip,
    barley, mushroom, leaf, log, meadow, cliff, marsh, dune, stream, glacier, puddle, mud, snow, fog, sunset, wave,
    sky, water, street, harbour, barn, chapel, tower, staircase, fence, window, kitchen, market, playground, ramp,
    bicycle, tractor, canoe, airplane, wheel, chair, lamp, blanket, bottle, basket, rope, ladder, hammer, pole, book,
    camera, guitar, kite, toy, ball, flag, sign, statue, mural, jacket, scarf, helmet, boot, necklace, uniform, bread,
    soup, apple, cheese, wine, hand, beard, hair, woman, toddler, crowd, cyclist, dancer, climber, goalkeeper, parade,
    wedding, rugby, surfing, fire, smoke, shadow, brick, tennis racket, fire hydrant, swimming pool, barn owl,
    red fox, sea turtle, stone wall, dirt road, oiseau, bateau, maison, arbre, chapeau, vache, fenêtre, rivière"""
)

INVISIBLE = _words(
    """tendency, idea, reason, policy, economy, freedom, opinion, truth, hope, love, fun, effort, success, problem,
    question, decision, result, method, system, quality, value, price, rate, amount, number, percent, lot, kind,
    type, sort, thing, something, object, item, piece, part, pair, bunch, set, size, length, shape, colour, side,
    front, top, middle, edge, end, distance, direction, area, place, background, view, scene, photo, picture, way,
    time, day, year, moment, week, age, season, history, future, name, word, story, news, law, government, industry,
    company, society, research, species, population, behaviour, habitat, range, breeding, call, sound, smell, speed,
    change, growth, use, need, attempt, look, turn, move, play, stand, hold, activity, event, action, position,
    attention, gene, protein, energy, air, life, friend, mother, owner, member, minister, expert, adult, other, one,
    white, blue, large, young, wooden, john, mrs smith, elizabeth, australia, london, monday, march, congress,
    last year, other side, large group, high speed, good time, same place, common name, public interest,
    raison, temps, chose, droit, idée, fois, manière, année"""
)

# These describe one photo's subject, and name no kind of thing. In `grey heron` they do.
DESCRIBING = frozenset(
    _words(
        """black, white, grey, gray, brown, red, orange, yellow, green, blue, purple, pink, tan, beige, golden, gold,
        silver, dark, light, bright, pale, colorful, colourful, big, small, large, little, tiny, huge, giant, tall,
        short, long, high, low, deep, shallow, old, new, young, wet, dry, same, other, different, opposite, several,
        many, few, good, nice, beautiful, cold, warm, open, empty, front, back, hind, left, right, outdoor, indoor,
        noir, blanc, gris, brun, rouge, jaune, vert, bleu, rose, grand, petit, gros, vieux, jeune, beau"""
    )
)

# A photo may show these, but they are too wide or too slight to be looked for.
VAGUE = frozenset(
    _words(
        """area, attire, backdrop, background, body, bottom, centre, center, container, corner, creature, device,
        display, equipment, figure, foreground, formation, garb, gear, ground, image, individual, item, land, line,
        material, member, midair, object, obstacle, outfit, patch, pile, photograph, product, setting, shot, site,
        spot, structure, surface, terrain, trick, arm, back, belly, cheek, chest, chin, ear, finger, forehead, hair,
        head, hip, knee, lap, leg, limb, lip, mouth, neck, nose, shoulder, stomach, thumb, toe, tongue, waist,
        ankle, eyebrow, fist, tooth, tail, fur, base, rear, strip, circle, curve, pad, sheet, stack, pack, handle,
        belongings, transportation, merchandise"""
    )
)

# A term that lies nearest to one of these is refused, whatever it is.
SENSITIVE = _words(
    """asian person, african person, black person, white person, hispanic person, arab, indian person, ethnic group,
    immigrant, muslim, jew, christian, hindu, buddhist, priest, nun, believer, disabled person, blind person,
    sick patient, disease, cancer, pregnant woman, addict, drunk person, fat person, skinny person, ugly person,
    beautiful woman, sexy woman, idiot, criminal, terrorist, prostitute, homeless person, beggar, rich person,
    gay person, hippie, old hag, naked person"""
)

# Refused alone, and in any phrase about a person. `Asian elephant` and `Indian pond heron` pass. Apes are here
# because a wrong tag of that kind insults, and relatives because looks cannot tell them.
OF_PEOPLE = frozenset(
    _words(
        """aboriginal, aborigine, addict, african, albino, alcoholic, amish, amputee, arab, asian, atheist, autistic,
        beggar, bimbo, bitch, blind, brat, buddhist, bum, catholic, caucasian, chinese, christian, colored, coloured,
        creep, criminal, cripple, crippled, deaf, disabled, drunk, drunkard, dwarf, eskimo, ethnic, fat, fool,
        foreigner, freak, gangster, gay, geek, goth, gypsy, hag, handicapped, hick, hillbilly, hindu, hippie, hippy,
        hipster, hispanic, hobo, homeless, homosexual, hooker, idiot, imam, immigrant, indian, indigenous, invalid,
        japanese, jew, jewish, junkie, korean, latina, latino, leper, lesbian, loser, lunatic, mexican, midget,
        migrant, monk, mormon, moron, moslem, muslim, native, negro, nerd, nigger, nun, obese, oriental, overweight,
        pagan, patient, peasant, pervert, pregnant, priest, prostitute, protestant, punk, rabbi, redneck, refugee,
        retard, savage, sikh, slave, slut, terrorist, thief, thug, tramp, transgender, tribesman, vagrant, whore,
        africain, arabe, asiatique, aveugle, boiteux, catholique, chrétien, clochard, curé, gitan, handicapé,
        imbécile, infirme, ivrogne, juif, malade, mendiant, musulman, nègre, obèse, prostituée, prêtre, voleur,
        bosom, butt, cleavage, crotch, nipple, bra, underwear, condom, ape, chimp, chimpanzee, gorilla, monkey,
        brother, dad, daughter, father, gentleman, grandfather, grandmother, husband, mom, parent, sister, son, wife,
        teen, teenager, youngster, youth"""
    )
)

# A phrase about one of these says what sort of person it is: `old man`, `black girl`, `pretty lady`.
PEOPLE = frozenset(
    _words(
        """adult, baby, boy, child, couple, crowd, dude, family, female, folk, gentleman, girl, group, guy,
        individual, infant, kid, lady, male, man, people, person, teen, teenager, toddler, woman, youngster, youth,
        skin, descent, dame, enfant, femme, fille, garçon, gens, homme, monsieur, personne"""
    )
)

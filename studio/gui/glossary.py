"""What the window's words and curves mean. Captions, tooltips and the Help menu all read this."""

from dataclasses import replace

from studio.options import Option

TERMS = {
    "Pilot": "A policy: the rule that turns eight observations into engine commands.",
    "Episode": "One flight, until it lands, crashes, leaves the screen or runs out of time.",
    "Return": "The total reward of one episode. A mean of 200 counts as solved.",
    "Seed": "The number that fixes an episode's terrain and first push, or a run's random choices.",
    "Generation": "One round of evolution: every genome flies, and the fittest breed.",
    "Block": "One round of Q-learning: some episodes, flown side by side.",
    "Iteration": "The word for a generation or a block in files, commands and comparisons.",
    "Genome": "The weights of one network.",
    "Fitness": "A genome's mean return over its few training episodes. Luck flatters the best one.",
    "Validation": "Fixed episodes that nobody trains on. The mean over them picks the champion.",
    "Champion": "The run's best pilot so far, by validation. It is tested, and saved.",
    "Test": "100 episodes on real Gymnasium that neither trained nor picked the pilot.",
    "Score": "The mean return in the test. It is the figure to report.",
    "±": "The 95% interval of a mean. Four times as many episodes make it half as wide.",
    "Value": "The discounted return that a learner expects from a state onward.",
    "Greedy": "Always taking the action that looks best, with no random exploration.",
}

_CURVES = {
    "fitness": (
        "Fitness is a genome's mean return in training. The champion is the best pilot so far on "
        "validation episodes, which nobody trains on.",
        "The band is one standard deviation of fitness about the mean.",
    ),
    "returns": (
        "The total reward of each training episode. Random exploring actions hold it down.",
    ),
    "greedy": (
        "Greedy is the learner without exploration, on validation episodes that it never trains "
        "on. The champion is its best so far.",
    ),
    "objective": (
        "Returns under your own reward, which teaches and picks the champion. The other curves and "
        "the score are under Gymnasium's.",
    ),
    "outcomes": ("How the training episodes ended.",),
    "percentiles": (
        "Percentiles of fitness in each generation. Selection needs a spread to act on.",
    ),
    "diversity": (
        "How often two genomes fire different engines in the same state. Near 0, the population "
        "has nothing new to try.",
    ),
    "values": (
        "What the learner expects at the start of an episode, and the discounted return that "
        "followed. Predicting more than follows is overestimation.",
        "Random exploring actions lower the return too, since values assume none.",
    ),
    "visited": ("The share of the table that was ever updated. The rest is still a blind guess.",),
    "mutation_size": ("How far mutation moves a gene. Large explores, and small refines.",),
    "step_size": ("How far samples lie from their mean. It shrinks as the search closes in.",),
    "axis_ratio": ("How much longer the search's widest direction is than its narrowest.",),
    "species": ("Each band is one species: genomes of like wiring and weights.",),
    "species_count": ("How many species there are.",),
    "hidden_nodes": ("How many hidden nodes the fittest genome uses.",),
    "links": ("How many links the fittest genome uses.",),
    "archive": (
        "The fittest pilot for each place and speed of touchdown. Click one to watch it.",
        "Save champion then saves that pilot. Its fitness is from the one episode that they all "
        "flew, so luck flatters it.",
    ),
    "coverage": ("The share of the archive's cells that hold a pilot.",),
    "qd_score": ("Quality and diversity together: each cell's fitness plus 600, added up.",),
    "epsilon": ("The chance of a random action in place of the best one.",),
    "learning_rate": ("How far each update moves the learner.",),
    "td_error": ("How far the learner's predictions are from their targets.",),
    "episode_steps": ("How long the training episodes lasted. They time out at 1,000 steps.",),
    "episode_time": ("The computing time that each training episode took.",),
}


def curve_meaning(key: str, unit: str) -> tuple[str, ...]:
    """A caption, and then any details."""
    return _CURVES.get(key) or (f"The trainer's {key.replace('_', ' ')} at each {unit}.",)


def in_units(option: Option, unit: str) -> Option:
    """The option in a trainer's own word for its step, so that the form and the curves agree."""

    def reworded(text: str) -> str:
        text = text.replace("generations or blocks", "iterations")
        return text.replace("iteration", unit).replace("Iteration", unit.capitalize())

    return replace(option, title=reworded(option.title), help=reworded(option.help))

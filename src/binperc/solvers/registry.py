"""The built-in solvers by their names in a spec. It imports none of them, so that the command's help is quick."""

SOLVERS = {
    "cooling": "binperc.solvers.default:Cooling",
    "amp": "binperc.solvers.reinforced:AMP",
    "ramp": "binperc.solvers.reinforced:RAMP",
    "rate-search": "binperc.solvers.reinforced:RateSearch",
    "simulated-annealing": "binperc.solvers.local_search.annealing:SimulatedAnnealing",
    "replicated-annealing": "binperc.solvers.local_search.annealing:ReplicatedAnnealing",
    "sbpi": "binperc.solvers.local_search.sbpi:SBPI",
    "online": "binperc.solvers.online:Online",
    "focusing": "binperc.solvers.focusing:FocusingAMP",
}
SHORT_NAMES = {"default": "cooling", "sa": "simulated-annealing", "rsa": "replicated-annealing"}

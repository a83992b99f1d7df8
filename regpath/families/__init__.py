"""What a response is and how a model of it is scored."""

from regpath._options import one_of
from regpath.families.base import Family
from regpath.families.classes import Binomial, Multinomial
from regpath.families.cox import Cox, Survival
from regpath.families.gaussian import Gaussian
from regpath.families.positive import Gamma, NegativeBinomial, Poisson, Tweedie

__all__ = [
    "BUILT_IN",
    "Binomial",
    "Cox",
    "Family",
    "Gamma",
    "Gaussian",
    "Multinomial",
    "NegativeBinomial",
    "Poisson",
    "Survival",
    "Tweedie",
    "as_family",
    "is_built_in",
]

NAMED = {kind.name: kind for kind in (Gaussian, Binomial, Poisson, Multinomial, Cox, Gamma)}
BUILT_IN = NAMED | {kind.name: kind for kind in (Tweedie, NegativeBinomial)}


def is_built_in(family: Family) -> bool:
    return type(family) in BUILT_IN.values()


def as_family(family: str | Family) -> Family:
    if isinstance(family, Family):
        return family
    return NAMED[one_of(family, "family (unless a Family object, such as Tweedie(1.5))", NAMED)]()

from types import ModuleType

LEVELS: tuple[str, ...]
WIDEST: str

def vectorised(name: str, level: str = ...) -> ModuleType: ...
def use(level: str) -> None: ...

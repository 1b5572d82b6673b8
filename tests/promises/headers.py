"""A C or C++ header's promises, one to a line. It reads as much of the languages as ours use."""

import re


def plain(text):
    return " ".join(text.split()).replace("( ", "(")


def code_of(header):
    text = re.sub(r"/\*.*?\*/|//[^\n]*", "", header, flags=re.S)
    text = re.sub(r"#ifdef __cplusplus.*?#endif", "", text, flags=re.S)
    text = re.sub(r"^#.*", "", text, flags=re.M)
    return re.sub(r'TG_API|__attribute__\(\(visibility\("default"\)\)\)', "", text)


def macros(header):
    """Include guards have no value, and so are left out."""
    for name, value in re.findall(r"^#define (\w+) +(.+)", header, re.M):
        yield f"#define {name}" + ("" if name == "TG_API" else f" {plain(value)}")


def enumerators(name, body):
    value = -1
    for item in filter(None, map(plain, body.split(","))):
        label, _, given = item.partition(" = ")
        value = int(given, 0) if given else value + 1
        yield f"enum {name}: {label} = {value}"


def fields(body):
    """`uint64_t a, b;` is two."""
    for member in filter(None, map(plain, body.split(";"))):
        first, *others = [member] if "(" in member else member.split(", ")
        yield first
        yield from (f"{first.rsplit(' ', 1)[0]} {other}" for other in others)


def c_promises(header):
    yield from macros(header)
    for statement in re.findall(r"(?:[^;{]|\{[^}]*\})+", code_of(header)):
        compound = re.fullmatch(r"(?:typedef )?(\w+)[ \w]*\{(.*)\} ?(\w*)", plain(statement))
        if compound is None:
            yield from filter(None, [plain(statement)])
            continue
        kind, body, name = compound.groups()
        if kind == "enum":
            yield from enumerators(name or "unnamed", body)
        else:
            yield from (f"{kind} {name}: field {i}: {f}" for i, f in enumerate(fields(body)))


def blocks(code):
    """Each declaration at this depth, with what its braces hold."""
    depth, parentheses, start, opened = 0, 0, 0, 0
    for at, letter in enumerate(code):
        parentheses += (letter == "(") - (letter == ")")
        if parentheses:
            continue
        if letter == "{" and depth == 0:
            opened = at
        depth += (letter == "{") - (letter == "}")
        if depth == 0 and letter in "};":
            head, body = (code[start:opened], code[opened + 1 : at])
            yield (plain(head), body) if letter == "}" else (plain(code[start:at]), "")
            start = at + 1


def cpp_promises(code, scope="", is_public=True):
    """`code` is from `code_of`. Of `detail`, only what a public class inherits counts."""
    for head, body in blocks(code):
        if access := re.match(r"(public|protected|private): ", head):
            is_public, head = access[1] == "public", head[access.end() :]
        if not head or not is_public:
            continue
        if namespace := re.fullmatch(r"(?:inline )?namespace (\w+)", head):
            inner = cpp_promises(body, f"{scope}{namespace[1]}::")
            yield from (line for line in inner if "::detail: " not in line)
        elif kind := re.search(r"\b(class|struct) (\w+)( : .*)?$", head):
            yield f"{scope[:-2]}: {kind[0]}"
            yield from cpp_promises(body, f"{scope}{kind[2]}::", kind[1] == "struct")
        else:
            yield f"{scope[:-2]}: " + head.split(" : ")[0].removeprefix("inline ")

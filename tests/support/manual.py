"""The `cbridge` commands of the manual: those in `sh` blocks, and those with options in a sentence.

    manual.py phone PAGE...   prints those that need a phone, one a line
    manual.py run PAGE...     runs the others, and prints how many

A `text` block is part of what the `sh` block before it prints: whole lines, in order, and `...` for
those left out. Commands must succeed, but must exit with 1 where the text shows a failed gate.
"""
import re
import subprocess
import sys

COMMAND = re.compile(r"(^| )cbridge [a-z]+\b")
PHONE = re.compile(r"cbridge (record|doctor|top|probe(?!.* --from))")
PLACEHOLDER = re.compile(r" [A-Z]{3,}( |$)")


def steps(page):
    """[command lines, shown outputs] for each block or sentence that runs cbridge."""
    with open(page, encoding="utf-8") as file:
        parts = re.split(r"^```(\w*)\n(.*?)^```$", file.read(), flags=re.M | re.S)
    found, block = [], None
    for prose, kind, body in zip(parts[::3], parts[1::3] + [""], parts[2::3] + [""]):
        found += [[[" ".join(span.split())], []] for span in re.findall(r"`([^`]+)`", prose)
                  if re.match(r"cbridge\s\S+\s", span) and not PLACEHOLDER.search(span)]
        if kind == "sh":
            block = [re.sub(r"\\\n|(?<=\|)\n", " ", body).splitlines(), []]
            found.append(block)
        elif kind == "text":
            assert any(map(COMMAND.search, block[0])) and not any(map(PHONE.search, block[0])), body
            block[1].append(body)
        else:
            assert not re.search(r"^cbridge ", body, flags=re.M), f"{page}: not marked sh: {body}"
    return found


def shows(output, shown):
    parts = (re.escape(part) for part in re.split(r"^\.\.\.\n", shown, flags=re.M))
    return re.search("^" + r"(.*\n)+".join(parts), output, flags=re.M)


def run(page):
    count = 0
    for lines, outputs in steps(page):
        lines = [line for line in lines if not PHONE.search(line) and not line.startswith("adb ")]
        if any(map(COMMAND.search, lines)):
            script = "\n".join(lines)
            done = subprocess.run(["bash", "-eo", "pipefail", "-c", script], stdout=subprocess.PIPE,
                                  stderr=subprocess.STDOUT, encoding="utf-8", errors="replace")
            story = f"{page}:\n{script}\nexited with {done.returncode} and printed:\n{done.stdout}"
            assert done.returncode == any("FAILED" in shown for shown in outputs), story
            for shown in outputs:
                assert shows(done.stdout, shown), f"{story}\nbut the page shows:\n{shown}"
            count += sum(bool(COMMAND.search(line)) for line in lines)
    return count


if sys.argv[1] == "run":
    print(sum(map(run, sys.argv[2:])))
else:
    print(*dict.fromkeys(line for page in sys.argv[2:] for lines, _ in steps(page) for line in lines
                         if PHONE.search(line)), sep="\n")

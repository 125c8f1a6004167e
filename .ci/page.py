#!/usr/bin/env python3
"""Opens the page that `glisa --html` writes in headless Chromium, and clicks on it. `glisa` must be on PATH."""

import html
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

SHADERS = Path(__file__).resolve().parent.parent / "shaders"
MARKUP = "</script><img id=planted src=x>"

CHECKS = """<script>
const all = selector => [...document.querySelectorAll(selector)];
const lines = selector => [...new Set(all(selector).map(row => row.dataset.line))].join();
const sum = selector => all(selector).reduce((total, row) => total + Number(row.cells[1].textContent), 0);
const failures = [];
const check = (what, holds) => holds || failures.push(what);
const sampling = all("#source tr").find(row => row.textContent.includes("texture(albedoMap"));
sampling.click();
check("a line marks its instructions", lines("#assembly .chosen") === sampling.dataset.line);
check("the sample is among them", all("#assembly .chosen").some(row => row.textContent.includes("send.smpl")));
check("the chart marks them", document.getElementById("chosen").getBBox().width > 0);
const other = all("#assembly tr[data-line]:not(.chosen)").at(-1);
other.click();
check("an instruction marks its line", lines("#source .chosen") === other.dataset.line);
check("lines cost what their instructions do", sum("#source tr[data-line]") === sum("#assembly tr[data-line]"));
check("the chart has a shape", document.getElementById("pressure").getBBox().height > 4);
check("markup stays text", !document.getElementById("planted") && all("#source td").some(cell => cell.textContent.includes("planted")));
all("#kernels button")[0].click();
check("another kernel shows its source", document.getElementById("source").textContent.includes("gl_Position"));
document.title = failures.join("; ") || "all hold";
</script>"""


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        work = Path(shutil.copytree(SHADERS, Path(folder, "shaders")))
        with open(work / "lit.frag", "a") as shader:
            shader.write(f"// {MARKUP}\n")
        subprocess.run(["glisa", "--link", "--html", "page.html", "lit.vert", "lit.frag"], cwd=work, check=True)
        page = work / "page.html"
        page.write_text(page.read_text().replace("</body>", f"{CHECKS}</body>"))
        words = ["chromium", "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
                 "--disable-background-networking", "--disable-component-update", f"--user-data-dir={folder}/profile"]
        words += ["--no-sandbox"] * (os.geteuid() == 0)
        shown = subprocess.run([*words, "--dump-dom", page.as_uri()], capture_output=True, text=True, timeout=120)
    title = re.search("<title>(.*?)</title>", shown.stdout)
    verdict = html.unescape(title[1]) if title else shown.stderr
    print(f"page: {verdict}")
    return int(verdict != "all hold")


if __name__ == "__main__":
    sys.exit(main())

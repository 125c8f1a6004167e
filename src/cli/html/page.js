"use strict";
const $ = id => document.getElementById(id);
const programs = JSON.parse($("data").textContent);
/** The instructions of the kernel on show. */
let instructions = [];

/** Strings become text nodes, so nothing from a shader is ever parsed as markup. */
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const heading = text => element("tr", {}, element("th", { colSpan: 4 }, text));
const keyOf = instruction => instruction.line?.join(":");
const largest = numbers => numbers.reduce((most, number) => Math.max(most, number), 1);
/** A column of the chart, as part of a path. */
const column = (index, top) => `M${index},${top}h1V0h-1z`;

function row(key, share, cells) {
  const made = element("tr", {}, ...cells.map(text => element("td", {}, String(text ?? ""))));
  made.style.setProperty("--share", `${100 * share}%`);
  if (key) made.dataset.line = key;
  return made;
}

function showSource(shader) {
  const costs = new Map();
  for (const instruction of instructions.filter(keyOf)) {
    const { cycles = 0, count = 0 } = costs.get(keyOf(instruction)) ?? {};
    costs.set(keyOf(instruction), { cycles: cycles + instruction.cycles, count: count + 1 });
  }
  const most = largest([...costs.values()].map(cost => cost.cycles));
  $("source").replaceChildren();
  shader.files.forEach(([name, lines], file) => {
    $("source").append(heading(name));
    for (const [number, text] of Object.entries(lines)) {
      const key = `${file}:${number}`, cost = costs.get(key);
      $("source").append(row(cost && key, (cost?.cycles ?? 0) / most, [number, cost?.cycles, cost?.count, text]));
    }
  });
}

function showAssembly() {
  const most = largest(instructions.map(instruction => instruction.cycles));
  $("assembly").replaceChildren();
  for (const instruction of instructions) {
    const { label, line, cycles, live, text } = instruction;
    if (label) $("assembly").append(heading(`${label}:`));
    instruction.row = row(keyOf(instruction), cycles / most, [line?.[1], cycles, live, text.replace(/(\S) {2,}/g, "$1  ")]);
    $("assembly").append(instruction.row);
  }
}

function showChart(program) {
  const peak = largest(instructions.map(instruction => instruction.live));
  const top = Math.max(peak, program.available_registers);
  $("caption").textContent = `Live registers along the kernel: at most ${peak} of ${program.available_registers}`;
  $("chart").setAttribute("viewBox", `0 ${-top} ${instructions.length} ${top}`);
  $("pressure").setAttribute("d", `M0,0${instructions.map(({ live }) => `V${-live}h1`).join("")}V0`);
  $("chosen").setAttribute("d", "");
}

/** Marks a source line, its instructions, and their place in the chart. */
function choose(key, scrolled) {
  for (const each of document.querySelectorAll("tr[data-line]")) each.classList.toggle("chosen", each.dataset.line === key);
  const columns = instructions.map((each, index) => (key && keyOf(each) === key ? column(index, -each.live) : ""));
  $("chosen").setAttribute("d", columns.join(""));
  $(scrolled).querySelector(".chosen")?.scrollIntoView({ block: "center", inline: "start" });
}

function showKernel(program, shader, kernel, button) {
  for (const each of $("kernels").children) each.setAttribute("aria-pressed", each === button);
  instructions = kernel.instructions;
  const figures = Object.entries({ target: program.target, ...kernel.statistics, cycles: kernel.cycles, bound: kernel.bound });
  $("figures").replaceChildren(...figures.flatMap(([name, value]) => [element("dt", {}, name), element("dd", {}, String(value))]));
  $("peak").textContent = shader.pressure.join("\n");
  showSource(shader);
  showAssembly();
  showChart(program);
  const dearest = instructions.filter(keyOf).reduce((best, each) => (best?.cycles >= each.cycles ? best : each), null);
  if (dearest) choose(keyOf(dearest), "source");
}

function showProgram(program) {
  document.title = `${program.name} - glisa`;
  const buttons = program.shaders.flatMap(shader => shader.kernels.map(kernel => {
    const onclick = event => showKernel(program, shader, kernel, event.target);
    return element("button", { onclick }, `${shader.stage} SIMD${kernel.simd}`);
  }));
  $("kernels").replaceChildren(...buttons);
  buttons.at(-1)?.click();
}

$("source").onclick = event => choose(event.target.closest("tr").dataset.line, "assembly");
$("assembly").onclick = event => choose(event.target.closest("tr").dataset.line, "source");
$("chart").onclick = event => {
  const box = $("chart").getBoundingClientRect();
  const instruction = instructions[Math.floor(((event.clientX - box.left) / box.width) * instructions.length)];
  if (!instruction) return;
  choose(keyOf(instruction), "source");
  instruction.row.scrollIntoView({ block: "center", inline: "start" });
};
for (const program of programs) $("programs").append(element("option", {}, program.name));
$("programs").onchange = () => showProgram(programs[$("programs").selectedIndex]);
showProgram(programs[0]);

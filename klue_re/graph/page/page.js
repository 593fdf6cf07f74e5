// Users' text reaches the page only as text nodes, and the drawing only as labels on a canvas.
"use strict";

const MATCHES_SHOWN = 30, EVIDENCE_SHOWN = 20, PIXELS_PER_EDGE = 21000, ROUNDS = 250;
const GAP = " … ";  // between the pieces of a quotation

const $ = (id) => document.getElementById(id);
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const clamped = (value, least, most) => Math.min(Math.max(value, least), most);
const folded = (text) => text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase();

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}
const note = (...parts) => element("p", { className: "note" }, parts.filter(Boolean).join(" · "));
const button = (onclick, ...children) => element("button", { onclick }, ...children);
const nameOf = (node) => element("bdi", {}, node.id);
const scoreOf = (item) => item.score != null && `score ${item.score.toFixed(3)}`;

// The graph

const nodes = JSON.parse($("node-data").textContent), edges = JSON.parse($("edge-data").textContent);
const byId = new Map(nodes.map((node, number) => [node.id, Object.assign(node, { number, edges: [] })]));
edges.sort((a, b) => b.count - a.count || (b.score ?? 1) - (a.score ?? 1));
for (const edge of edges) {
  [edge.from, edge.to] = [byId.get(edge.from), byId.get(edge.to)];
  for (const end of new Set([edge.from, edge.to])) end.edges.push(edge);
}
nodes.sort((a, b) => b.edges.length - a.edges.length);

function fillChoices(id, items) {
  const values = [...new Set(items.map((item) => item[id]))].sort();
  for (const value of values) $(id).add(new Option(value, value));
  return values;
}
const types = fillChoices("type", nodes);
fillChoices("relation", edges);
fillChoices("assertion", edges);

// What is shown: all edges that pass the filters if they fit, or else one node's, a page at a time

let chosen = null, selected = null, page = 0;

function filtered(among) {
  const [type, relation, assertion, score] = ["type", "relation", "assertion", "score"].map((id) => $(id).value);
  return among.filter(({ from, to, ...edge }) =>
    (!type || (from !== chosen && from.type === type) || (to !== chosen && to.type === type)) &&
    (!relation || edge.relation === relation) &&
    (!assertion || edge.assertion === assertion) &&
    (edge.score ?? Infinity) >= Number(score));
}

function bestConnected(among) {
  const degrees = new Map();
  for (const { from, to } of among) for (const end of [from, to]) degrees.set(end, (degrees.get(end) ?? 0) + 1);
  return [...degrees].reduce((best, one) => (one[1] > best[1] ? one : best))[0];
}

function show(node = chosen, at = 0) {
  if (node !== chosen) selected = null;
  [chosen, page] = [node, at];
  const room = Math.max(8, Math.floor(($("drawing").clientWidth * $("drawing").clientHeight) / PIXELS_PER_EDGE));
  let passing = filtered(chosen?.edges ?? edges);
  const centre = chosen ?? (passing.length > clamped(room / 2, 6, 20) ? bestConnected(passing) : null);
  if (centre !== chosen) passing = filtered(centre.edges);
  const first = page * room, shown = passing.slice(first, first + room);
  if (!shown.includes(selected)) $("evidence").replaceChildren();

  const range = passing.length > room ? `${first + 1}–${first + shown.length} of ` : "";
  const around = centre ? [" around ", nameOf(centre), chosen ? "" : ", the best-connected node"] : [];
  $("shown").replaceChildren(range + counted(passing.length, "edge"), ...around);
  $("previous").disabled = !page;
  $("next").disabled = first + room >= passing.length;
  $("overview").disabled = !chosen;
  $("about").replaceChildren(...(centre ? describe(centre) : []), note("Click an edge to read its evidence."));
  draw(shown, centre);
  $("edges").replaceChildren(...shown.map((edge, number) =>
    element("li", {}, button(() => select(edge, number), ...triple(edge), tally(edge)))));
}

function describe(node) {
  const others = node.names.filter((name) => name !== node.name).slice(0, MATCHES_SHOWN).join(", ");
  const facts = note(node.type, node.concept, counted(node.mentions, "mention"), others && `also written ${others}`);
  return [element("h2", {}, nameOf(node)), facts];
}

function search() {
  const wanted = folded($("search").value.trim()), type = $("type").value;
  const spellings = (node) => (node.spellings ??= folded(["", node.id, ...node.names, node.concept, ""].join("\n")));
  const found = nodes.filter((node) => (!type || node.type === type) && (!wanted || spellings(node).includes(wanted)));
  if (wanted) found.sort((a, b) => spellings(b).includes(`\n${wanted}\n`) - spellings(a).includes(`\n${wanted}\n`));
  const buttons = found.slice(0, MATCHES_SHOWN).map((node) => button(() => show(node), nameOf(node), ` · ${node.type}`));
  $("matches").replaceChildren(note(wanted ? `${counted(found.length, "node")} found` : "Best connected"), ...buttons);
}

// Evidence

const tally = (edge) => note(counted(edge.count, "statement"), scoreOf(edge));
const triple = (edge) =>
  [nameOf(edge.from), " ", element("b", { className: edge.assertion }, element("bdi", {}, edge.label)), " ", nameOf(edge.to)];

function quotation(evidence) {
  const letters = [...evidence.sentence];  // offsets count code points
  const pieces = evidence.sentence_spans ?? [[evidence.sentence_start, Infinity]];
  const inside = (offset) => pieces.filter(([start]) => start <= offset)
    .reduce((sum, [start, end]) => sum + (offset <= end ? offset : end + GAP.length) - start, 0);
  const roles = ["subject", "object"].map((role) => [role, inside(evidence[`${role}_start`]), inside(evidence[`${role}_end`])]);
  const cuts = [...new Set([0, letters.length, ...roles.flatMap((role) => role.slice(1))])].sort((a, b) => a - b);
  const parts = cuts.slice(1).map((end, at) => {
    const words = letters.slice(cuts[at], end).join(""), role = roles.find(([, a, b]) => a <= cuts[at] && end <= b);
    return role ? element("mark", { className: role[0] }, words) : words;
  });
  const places = roles.map(([role]) => `${role} ${evidence[`${role}_start`]}–${evidence[`${role}_end`]}`);
  return element("blockquote", {}, ...parts, note(`document ${evidence.document}`, ...places, scoreOf(evidence)));
}

function select(edge, number) {
  selected = edge;
  drawing.elements().unselect().getElementById(`edge ${number}`).select();
  $("edges").querySelectorAll("button").forEach((one, at) => { one.ariaCurrent = at === number ? "true" : null; });
  let listed = 0;
  const more = button(() => {
    more.before(...edge.evidence.slice(listed, (listed += EVIDENCE_SHOWN)).map(quotation));
    more.hidden = listed >= edge.evidence.length;
  }, "More evidence");
  const ends = [edge.from, edge.to].map((end) => button(() => show(end), "Go to ", nameOf(end)));
  $("evidence").replaceChildren(element("h2", {}, ...triple(edge)), tally(edge), ...ends, more);
  more.click();
  $("evidence").scrollIntoView({ block: "nearest" });
}

// The drawing

function style() {
  const body = getComputedStyle(document.body), colour = (name) => body.getPropertyValue(`--${name}`).trim();
  const tinted = (name) => ({ "color": colour(name), "line-color": colour(name), "target-arrow-color": colour(name) });
  return Object.entries({
    "*": { "label": "data(label)", "font-family": body.fontFamily.replaceAll('"', ""), "text-wrap": "wrap",
           "text-background-color": colour("paper"), "text-background-opacity": 1, "text-events": "yes" },
    "node": { "color": colour("ink"), "font-size": 14, "text-max-width": 110, "text-valign": "bottom",
              "text-margin-y": 3, "width": 18, "height": 18, "background-color": "data(colour)" },
    "node.upper": { "text-valign": "top", "text-margin-y": -3 },
    "node.centre": { "width": 76, "height": 76, "background-opacity": 0.3, "text-background-opacity": 0,
                     "text-valign": "center", "text-margin-y": 0, "text-max-width": 80, "font-weight": "bold" },
    "node.boxed": { "shape": "round-rectangle", "width": "label", "height": "label", "padding": 6, "text-margin-y": 0,
                    "background-opacity": 0.3, "text-background-opacity": 0, "text-valign": "center" },
    "edge": { ...tinted("faint"), "font-size": 12, "text-rotation": "autorotate", "width": 1.5,
              "curve-style": "bezier", "control-point-step-size": 72, "target-arrow-shape": "triangle" },
    "edge.symmetric": { "target-arrow-shape": "none" },
    "edge.negated": { ...tinted("negated"), "line-style": "dashed" },
    "edge.uncertain, edge.unchecked": { ...tinted("uncertain"), "line-style": "dotted" },
    "edge:selected": { "width": 4, "font-weight": "bold" },
  }).map(([selector, style]) => ({ selector, style }));
}

// The list beside the drawing has every name in full.
const shortened = (text, most) => ([...text].length > most ? `${[...text].slice(0, most - 1).join("")}…` : text);
const nodeLabel = (node) => shortened(node.id, 32).replace(/\S+/g, (word) => shortened(word, 15));
const edgeLabel = ({ relation, assertion }) =>  // it may wrap after each mark
  shortened(relation, 32).replace(/[_:/]/g, "$&\u200b") + (assertion === "affirmed" ? "" : `\n(${assertion})`);
const distance = (a, b) => Math.sqrt((a.x - b.x) ** 2 + (a.y - b.y) ** 2);
const typeColour = (type) => `hsl(${(215 + 137 * types.indexOf(type)) % 360}, 60%, 52%)`;

function draw(shown, centre) {
  const others = [...new Set(shown.flatMap((edge) => [edge.from, edge.to]))].filter((node) => node !== centre);
  drawing.elements().remove();
  drawing.resize().reset();
  const box = { x1: 64, y1: 66, w: drawing.width() - 128, h: drawing.height() - 138 };  // the rest is for labels
  const place = (node, x, y) => drawing.add({
    data: { id: `node ${node.number}`, label: nodeLabel(node), colour: typeColour(node.type) },
    position: { x: box.x1 + (box.w * (1 + x)) / 2, y: box.y1 + (box.h * (1 + y)) / 2 },
    classes: centre ? (y < 0 ? "upper" : "") : "boxed",
    scratch: { open: () => show(node) },
  });
  if (centre) place(centre, 0, 0).addClass("centre");
  others.forEach((node, at) => {
    const angle = (2 * Math.PI * at) / others.length + 0.4, [x, y] = [Math.sin(angle), -Math.cos(angle)];
    const reach = 1 / (x ** 4 + y ** 4) ** 0.25;  // a squarish ring, which gives the longest edges
    place(node, reach * x, reach * y);
  });
  drawing.add(shown.map((edge, number) => ({
    data: { id: `edge ${number}`, source: `node ${edge.from.number}`, target: `node ${edge.to.number}`, label: edgeLabel(edge) },
    classes: [edge.assertion, edge.symmetric ? "symmetric" : ""],
    scratch: { open: () => select(edge, number) },
  })));
  if (!centre) untangle();
  for (const edge of drawing.edges()) {
    edge.style("text-max-width", Math.max(distance(edge.sourceEndpoint(), edge.targetEndpoint()) - 24, 50));
  }
}

// Cytoscape's layouts take no account of edge labels. This one tries ever smaller moves, and keeps those that crowd less.
function untangle() {
  const spots = drawing.nodes().map((node) => ({ node, ...node.position(), half: node.outerWidth() / 2 }));
  const lines = drawing.edges().filter((edge) => !edge.isLoop() && edge.same(edge.parallelEdges()[0])).map((edge) => ({
    ends: spots.filter(({ node }) => edge.connectedNodes().has(node)),
    length: 50 + 7 * edge.parallelEdges().max((one) => one.data("label").split("\n")[0].length).value,
    reach: 8 + 18 * edge.parallelEdges().length,
  }));
  const shapes = [...lines, ...spots.map((spot) => ({ ends: [spot, spot], reach: spot.half }))];
  const discsOf = ({ ends: [a, b], reach }) => (a === b ? [0] : [0.22, 0.36, 0.5, 0.64, 0.78]).map((t) =>
    ({ x: a.x + t * (b.x - a.x), y: a.y + t * (b.y - a.y), reach }));
  function crowding(spot, x, y) {  // once it is moved there
    Object.assign(spot, { x, y });
    const moved = shapes.filter(({ ends }) => ends.includes(spot));
    for (const shape of moved) shape.discs = discsOf(shape);
    let sum = 0;
    for (const { ends: [a, b], length, discs } of moved) {
      const spare = a === b ? 0 : distance(a, b) - a.half - b.half - length;
      sum += spare ** 2 * (spare < 0 ? 0.5 : 0.005);
      for (const shape of shapes) if (shape.discs !== discs) for (const one of discs) for (const other of shape.discs) {
        const overlap = one.reach + other.reach - distance(one, other);
        if (overlap > 0) sum += overlap * overlap;
      }
    }
    return sum;
  }
  for (const shape of shapes) shape.discs = discsOf(shape);
  const width = drawing.width(), height = drawing.height();
  let seed = 1;  // so that a graph always looks the same
  const random = () => (seed = (seed * 16807) % 2147483647) / 2147483647;
  for (let heat = 1; heat > 0; heat -= 1 / ROUNDS) for (const spot of spots) {
    const near = (at, size, margin) => clamped(at + (2 * random() - 1) * size * heat, margin, size - margin);
    const { x, y } = spot, bearable = crowding(spot, x, y) + 2000 * heat ** 2;  // a worse place may lead to a better
    if (crowding(spot, near(x, width, spot.half + 8), near(y, height, 48)) > bearable) crowding(spot, x, y);
  }
  for (const { node, x, y, half } of spots) node.position({ x: clamped(x, half + 8, width - half - 8), y });
}

const drawing = cytoscape({ container: $("drawing"), style: style(), minZoom: 0.2, maxZoom: 3, boxSelectionEnabled: false });
drawing.on("tap", "*", ({ target }) => target.scratch("open")());
matchMedia("(prefers-color-scheme: dark)").onchange = () => drawing.style(style());

let width = innerWidth;  // on a phone, the height changes with every scroll
onresize = () => { if (width !== (width = innerWidth)) show(); };
$("filters").oninput = ({ target }) => { search(); if (target.id !== "search") show(); };
$("search").onkeydown = ({ key, isComposing }) => { if (key === "Enter" && !isComposing) $("matches").querySelector("button")?.click(); };
$("previous").onclick = () => show(chosen, page - 1);
$("next").onclick = () => show(chosen, page + 1);
$("overview").onclick = () => show(null);
$("size").textContent = `${counted(nodes.length, "node")} and ${counted(edges.length, "edge")}`;
search();
show();

// Users' text reaches the page only as text nodes, and the drawing only as labels on a canvas.
"use strict";

const MATCHES_SHOWN = 30, EVIDENCE_SHOWN = 20, PIXELS_PER_EDGE = 21000, LEAST_ZOOM = 0.9;

const $ = (id) => document.getElementById(id);
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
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

let chosen = null, page = 0;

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
  [chosen, page] = [node, at];
  const room = Math.max(8, Math.floor(($("drawing").clientWidth * $("drawing").clientHeight) / PIXELS_PER_EDGE));
  let passing = filtered(chosen?.edges ?? edges);
  const centre = chosen ?? (passing.length > room ? bestConnected(passing) : null);
  if (centre !== chosen) passing = filtered(centre.edges);
  const first = page * room, shown = passing.slice(first, first + room);

  const range = passing.length > room ? `${first + 1}–${first + shown.length} of ` : "";
  const around = centre ? [" around ", nameOf(centre), chosen ? "" : ", the best-connected node"] : [];
  $("shown").replaceChildren(range + counted(passing.length, "edge"), ...around);
  $("previous").disabled = !page;
  $("next").disabled = first + room >= passing.length;
  $("overview").disabled = !chosen;
  $("evidence").replaceChildren();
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
  const found = !wanted ? [] : nodes.filter((node) => {
    node.folded ??= ["", node.id, ...node.names, node.concept ?? "", ""].map(folded).join("\n");
    return node.folded.includes(wanted) && (!type || node.type === type);
  });
  const isExact = (node) => node.folded.includes(`\n${wanted}\n`);
  const best = [...found.filter(isExact), ...found.filter((node) => !isExact(node))].slice(0, MATCHES_SHOWN);
  const buttons = best.map((node) => button(() => show(node), nameOf(node), ` · ${node.type}`));
  $("matches").replaceChildren(...(wanted ? [note(`${counted(found.length, "node")} found`)] : []), ...buttons);
}

// Evidence

const tally = (edge) => note(counted(edge.count, "statement"), scoreOf(edge));
const triple = (edge) =>
  [nameOf(edge.from), " ", element("b", { className: edge.assertion }, element("bdi", {}, edge.label)), " ", nameOf(edge.to)];

function quotation(evidence) {
  const letters = [...evidence.sentence];  // offsets count code points
  const roles = ["subject", "object"].map((role) =>
    [role, evidence[`${role}_start`] - evidence.sentence_start, evidence[`${role}_end`] - evidence.sentence_start]);
  const cuts = [...new Set([0, letters.length, ...roles.flatMap((role) => role.slice(1))])].sort((a, b) => a - b);
  const parts = cuts.slice(1).map((end, at) => {
    const words = letters.slice(cuts[at], end).join(""), role = roles.find(([, a, b]) => a <= cuts[at] && end <= b);
    return role ? element("mark", { className: role[0] }, words) : words;
  });
  const places = roles.map(([role]) => `${role} ${evidence[`${role}_start`]}–${evidence[`${role}_end`]}`);
  return element("blockquote", {}, ...parts, note(`document ${evidence.document}`, ...places, scoreOf(evidence)));
}

function select(edge, number) {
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
  const page = getComputedStyle(document.body), colour = (name) => page.getPropertyValue(`--${name}`).trim();
  const tinted = (name) => ({ "color": colour(name), "line-color": colour(name), "target-arrow-color": colour(name) });
  return Object.entries({
    "*": { "label": "data(label)", "font-family": page.fontFamily.replaceAll('"', ""), "text-wrap": "ellipsis",
           "text-background-color": colour("paper"), "text-background-opacity": 1, "text-events": "yes" },
    "node": { "color": colour("ink"), "font-size": 14, "text-max-width": 120, "text-valign": "bottom",
              "text-margin-y": 3, "width": 18, "height": 18, "background-color": "data(colour)" },
    "node.centre": { "width": 28, "height": 28, "font-weight": "bold" },
    "edge": { ...tinted("faint"), "font-size": 12, "text-max-width": 170, "text-rotation": "autorotate", "width": 1.5,
              "curve-style": "bezier", "control-point-step-size": 36, "target-arrow-shape": "triangle" },
    "edge.symmetric": { "target-arrow-shape": "none" },
    "edge.negated": { ...tinted("negated"), "line-style": "dashed" },
    "edge.uncertain, edge.unchecked": { ...tinted("uncertain"), "line-style": "dotted" },
    "edge:selected": { "width": 4, "font-weight": "bold" },
  }).map(([selector, style]) => ({ selector, style }));
}

function draw(shown, centre) {
  const ends = new Set([...(centre ? [centre] : []), ...shown.flatMap((edge) => [edge.from, edge.to])]);
  drawing.elements().remove();
  drawing.resize().reset();
  const [width, height] = [drawing.width(), drawing.height()];
  drawing.add([...ends].map((node, at) => {
    const angle = (2 * Math.PI * (at - 0.5)) / (ends.size - Boolean(centre)), reach = Number(node !== centre);
    return {
      data: { id: `node ${node.number}`, label: node.id, colour: `hsl(${(215 + 137 * types.indexOf(node.type)) % 360}, 60%, 52%)` },
      position: { x: width / 2 + reach * (width / 2 - 64) * Math.sin(angle), y: height / 2 - 8 - reach * (height / 2 - 32) * Math.cos(angle) },
      classes: node === centre ? "centre" : "",
      scratch: { open: () => show(node) },
    };
  }));
  drawing.add(shown.map((edge, number) => ({
    data: { id: `edge ${number}`, source: `node ${edge.from.number}`, target: `node ${edge.to.number}`, label: edge.label },
    classes: [edge.assertion, edge.symmetric ? "symmetric" : ""],
    scratch: { open: () => select(edge, number) },
  })));
  if (!centre && shown.length) {
    drawing.layout({ name: "cose", animate: false, idealEdgeLength: 130, nodeDimensionsIncludeLabels: true, padding: 16 }).run();
    drawing.zoom(Math.min(Math.max(drawing.zoom(), LEAST_ZOOM), 1.2)).center();
  }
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
show();

// Draws the page of `serrate inspect --html`, from the data that lib/cli/profile-page.ts puts in it. Text reaches the
// document only as text nodes. A card is filled when it nears the window, and has its chart only while it is there.
const { title, summary, features } = JSON.parse(document.getElementById('profile').textContent);

/** Drift from here up is marked as slight, and as strong. */
const [SLIGHT, STRONG] = [0.1, 0.25];
const CHART_HEIGHT = 210;
const FIRST_CARDS = 3;
const CARDS_ABOVE = 12;

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), className && { className });
  made.append(...children.flat().filter((child) => child || child === 0));
  return made;
}

function percent(share) {
  if (share === undefined || share === null) return '–';
  if (share > 0 && share < 0.0005) return '<0.1%';
  return share < 1 && share >= 0.9995 ? '>99.9%' : `${(100 * share).toFixed(1)}%`;
}

const grouped = (count) => count.toLocaleString('en-US');
const compact = new Intl.NumberFormat('en-US', { notation: 'compact' }).format;
const counted = (count, noun) => `${grouped(count)} ${noun}${count === 1 ? '' : 's'}`;
const sentence = (text) => `${text[0].toUpperCase()}${text.slice(1)}.`;
const levelOf = (drift) => (drift >= STRONG ? 'strong' : drift >= SLIGHT ? 'slight' : 'steady');
const colour = (name) => () => getComputedStyle(document.body).getPropertyValue(`--${name}`);

function meter(className, share = 0) {
  const bar = element('i', className);
  bar.style.width = `${100 * share}%`;
  return element('span', 'meter', bar);
}

function axis(options) {
  const lines = { stroke: colour('line'), width: 1 };
  return { stroke: colour('faint'), grid: lines, ticks: lines, font: '12px system-ui, sans-serif', ...options };
}

/** `points` have a `share`, and may have a `fitShare`. `styleOf` is told which of the two a series is. */
function chart(holder, { xs, points, x, xAxis, xScale, top, styleOf }) {
  const sides = points[0].fitShare === undefined ? ['input'] : ['fit', 'input'];
  const options = {
    width: holder.clientWidth,
    height: CHART_HEIGHT,
    padding: [10, 24, 0, 0],
    legend: { markers: { width: 0, fill: (_, series) => colour(sides[series - 1])() } },
    cursor: { y: false, drag: { x: false }, points: { show: false } },
    scales: { x: { time: false, ...xScale }, y: { range: (_, __, most) => [0, top ?? (most * 1.05 || 1)] } },
    axes: [
      axis({ size: 32, ...xAxis }),
      axis({ size: 52, values: (_, shares) => shares.map((share) => `${Number((100 * share).toPrecision(3))}%`) }),
    ],
    series: [
      x,
      ...sides.map((side) => ({
        label: side,
        stroke: colour(side),
        points: { show: false },
        value: (_, share) => percent(share),
        ...styleOf(side, sides.length),
      })),
    ],
  };
  const shares = sides.map((side) => points.map((point) => (side === 'fit' ? point.fitShare : point.share)));
  return new uPlot(options, [xs, ...shares], holder);
}

function histogramChart(holder, { bars, marksEdges }) {
  const labelWidth = 16 + 7 * Math.max(...bars.map(({ mark }) => mark.length));
  const everyFew = (plot) => {
    const step = Math.ceil((bars.length * labelWidth) / (plot.width - 76));
    return [...bars.keys()].filter((at) => at % step === 0).map((at) => at - (marksEdges ? 0.5 : 0));
  };
  return chart(holder, {
    xs: [...bars.keys()],
    points: bars,
    x: { label: 'value', value: (_, at) => bars[at]?.range ?? '–' },
    xScale: { range: () => [-0.6, bars.length - 0.4] },
    xAxis: { grid: { show: false }, splits: everyFew, values: (_, ats) => ats.map((at) => bars[Math.ceil(at)].mark) },
    styleOf: (side, sides) => ({
      width: 0,
      fill: colour(side),
      paths: uPlot.paths.bars({ size: [0.84 / sides, 44], align: sides === 1 ? 0 : side === 'fit' ? -1 : 1 }),
    }),
  });
}

function coverageChart(holder, points) {
  const most = Math.max(2, points.at(-1).keys);
  const decades = Array.from({ length: 1 + Math.log10(most) }, (_, power) => 10 ** power);
  const ticks = decades.flatMap((one) => (most < 200 ? [one, 2 * one, 5 * one] : one)).filter((keys) => keys <= most);
  return chart(holder, {
    xs: points.map(({ keys }) => keys),
    points,
    top: 1,
    x: { label: 'keys', value: (_, keys) => (keys === null ? '–' : grouped(keys)) },
    xScale: { distr: 3, range: () => [1, most] },
    xAxis: { splits: () => ticks, filter: (_, all) => all, values: (_, all) => all.map(compact) },
    styleOf: (side) => ({ width: side === 'fit' ? 4 : 2, points: { show: points.length < 12, fill: colour(side) } }),
  });
}

function panel(heading, ...contents) {
  return element('div', 'panel', element('h3', '', heading), ...contents);
}

function keyTable(headings, rows) {
  const head = element('tr', '', ...headings.map((heading) => element('th', '', heading)));
  const body = rows.map(([key, ...cells]) =>
    element('tr', '', element('td', 'key', key), ...cells.map((cell) => element('td', '', cell))),
  );
  return element('table', '', head, body);
}

function commonKeysPanel({ commonKeys }) {
  const most = Math.max(...commonKeys.flatMap(({ share, fitShare = 0 }) => [share, fitShare]));
  const rows = commonKeys.map(({ key, share, fitShare }) => [
    key,
    [meter('fit', fitShare / most), meter('input', share / most)],
    percent(fitShare),
    percent(share),
  ]);
  return panel('Common keys', keyTable(['key', '', 'fit', 'input'], rows));
}

function unknownKeysPanel({ unknownKeys, distinctUnknownKeys }) {
  const rows = unknownKeys.map(({ key, count }) => [key, grouped(count)]);
  return panel(counted(distinctUnknownKeys, 'unknown key'), keyTable(['key', 'count'], rows));
}

function figure(name, now, fit) {
  const before = fit && element('small', '', `fit ${fit}`);
  return element('div', '', element('dt', '', name), element('dd', '', now, before));
}

function figuresOf({ nullRate, unknownRate, quartiles, values, fit }) {
  const rate = (name, now, before) =>
    now !== undefined && figure(name, percent(now), before !== undefined && percent(before));
  return element(
    'dl',
    '',
    rate('null', nullRate, fit.nullRate),
    rate('unknown', unknownRate, fit.unknownRate),
    quartiles && figure('quartiles', quartiles.join(' / '), fit.quartiles?.join(' / ')),
    figure('values', grouped(values)),
  );
}

class Card {
  #holder;
  #chart;
  #isFilled = false;

  constructor(feature) {
    const { name, kind, drift } = feature;
    const badge = drift !== undefined && element('span', `badge ${levelOf(drift)}`, `drift ${percent(drift)}`);
    this.feature = feature;
    this.section = element(
      'section',
      '',
      element('header', '', element('h2', '', name), element('span', 'kind', kind), badge),
    );
    this.link = element(
      'button',
      levelOf(drift),
      element('span', 'name', name),
      meter('', drift),
      element('span', '', percent(drift)),
      element('span', '', feature.unknownRate === undefined ? '' : percent(feature.unknownRate)),
    );
    this.link.title = name;
    this.link.addEventListener('click', () => goTo(this));
  }

  show() {
    const { histogram, coverage } = this.feature;
    this.fill();
    if (this.#holder)
      this.#chart ??= histogram ? histogramChart(this.#holder, histogram) : coverageChart(this.#holder, coverage);
  }

  hide() {
    this.#chart?.destroy();
    this.#chart = undefined;
  }

  fill() {
    if (this.#isFilled) return;
    const { feature } = this;
    const { histogram, coverage, commonKeys, unknownKeys, warnings, notes } = feature;
    this.#isFilled = true;
    if ((histogram?.bars ?? coverage)?.length > 0) this.#holder = element('div', 'chart');
    const heading = histogram?.title ?? 'Share of values that the first keys cover';
    const panels = element(
      'div',
      'panels',
      this.#holder && panel(heading, this.#holder),
      commonKeys?.length > 0 && commonKeysPanel(feature),
      unknownKeys?.length > 0 && unknownKeysPanel(feature),
    );
    this.section.classList.add('filled');
    this.section.append(
      figuresOf(feature),
      ...warnings.map((text) => element('p', 'warning', sentence(text))),
      ...notes.map((text) => element('p', 'note', sentence(text))),
      panels,
    );
  }
}

const cards = new Map(features.map((feature) => new Card(feature)).map((card) => [card.section, card]));
const near = new Set();
const nothing = Object.assign(element('p', 'note', 'No feature has that in its name.'), { hidden: true });
const search = Object.assign(element('input'), { type: 'search', placeholder: 'Filter by name', ariaLabel: 'Filter' });
const links = [...cards.values()].map(({ link }) => link);
const columns = element(
  'div',
  'columns',
  ...['feature', '', 'drift', 'unknown'].map((text) => element('span', '', text)),
);
const drifted = features.filter(({ drift }) => drift >= SLIGHT).length;
const verdict = features.some(({ drift }) => drift !== undefined)
  ? `${grouped(drifted)} of ${counted(features.length, 'feature')} drifted by ${100 * SLIGHT}% or more. ` +
    "Drift is the share of a feature's values that would have to change for it to be distributed as in the fit."
  : '';
const main = element('main', '', element('h1', '', title), element('p', 'summary', `${summary} ${verdict}`), nothing);
for (const section of cards.keys()) main.append(section);
document.title = title;
document.body.append(element('nav', '', search, element('div', 'links', columns, links)), main);

// The watcher reports only after the first paint.
for (const card of [...cards.values()].slice(0, FIRST_CARDS)) card.show();
const watcher = new IntersectionObserver(
  (entries) => {
    for (const { target, isIntersecting } of entries) {
      const card = cards.get(target);
      near[isIntersecting ? 'add' : 'delete'](card);
      card[isIntersecting ? 'show' : 'hide']();
    }
  },
  { rootMargin: '100% 0px' },
);
for (const section of cards.keys()) watcher.observe(section);

/** The cards above it are filled first, as they would otherwise move it when they take their true heights. */
function goTo(card) {
  const shown = [...cards.values()].filter(({ section }) => !section.hidden);
  const at = shown.indexOf(card);
  for (const above of shown.slice(Math.max(0, at - CARDS_ABOVE), at + 1)) above.fill();
  card.section.scrollIntoView();
}

function redraw() {
  for (const card of near) card.hide();
  for (const card of near) card.show();
}
addEventListener('resize', redraw);
matchMedia('(prefers-color-scheme: dark)').addEventListener('change', redraw);

search.addEventListener('input', () => {
  const wanted = search.value.trim().toLowerCase();
  for (const { feature, section, link } of cards.values()) {
    link.hidden = !feature.name.toLowerCase().includes(wanted);
    section.hidden = link.hidden;
  }
  nothing.hidden = links.some(({ hidden }) => !hidden);
  scrollTo(0, 0);
});

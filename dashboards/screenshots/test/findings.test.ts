// Each check fires on a dashboard that is bad in that one way, and none fires on a good one.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { draw, launch, openPage } from '../src/browser';
import type { Dashboard, FindingKind, Panel } from '../src/model';
import { unmatchedOverrides } from '../src/overrides';
import { startStack } from '../src/stack';

const stack = await startStack({ withClusters: false });
const browser = await launch();
const page = await openPage(browser, stack);
after(() => browser.close());

const sentence = 'Usage includes the memory of the system, but allocatable excludes what is reserved for it';
const labelled = (name: string) => `label_replace(vector(1), "name", "${name}", "", "")`;

function panel(type: string, settings: object = {}): Panel {
  const targets = [{ refId: 'A', expr: 'vector(1)', instant: type !== 'timeseries' }];
  return { id: 1, type, title: 'Title', gridPos: { x: 0, y: 0, w: 12, h: 8 }, targets, ...settings };
}

function table(names: string[], properties: Record<string, unknown> = {}, column = 'name'): Panel {
  const override = {
    matcher: { id: 'byName', options: column },
    properties: Object.entries(properties).map(([id, value]) => ({ id, value })),
  };
  return panel('table', {
    targets: [{ refId: 'A', expr: names.map(labelled).join(' or '), instant: true, format: 'table' }],
    fieldConfig: { defaults: {}, overrides: [override] },
  });
}

async function drawn(panels: Panel[], more: Partial<Dashboard> = {}) {
  const dashboard = { title: 'Test', time: { from: 'now-1h', to: 'now' }, panels, ...more };
  const drawing = await draw(page, 1440, { dashboard, choices: {}, now: stack.now, expandRows: true });
  return { ...drawing, findings: [...drawing.findings, ...unmatchedOverrides(drawing.overrides)] };
}

const image = { 'custom.cellOptions': { type: 'image' } };
const svg = "data:image/svg+xml,<svg xmlns='http://www.w3.org/2000/svg' width='9' height='9'/>";
const legend = { showLegend: true, displayMode: 'list', placement: 'bottom', calcs: [] };
const good: Record<string, Panel> = {
  'a stat': panel('stat', { options: { graphMode: 'none' } }),
  'a stat with a sparkline': panel('stat', {
    options: { graphMode: 'area' },
    targets: [{ refId: 'A', expr: 'vector(time() % 900)' }],
  }),
  'a bar gauge': panel('bargauge', { options: { orientation: 'horizontal', displayMode: 'basic' } }),
  'a stacked graph': panel('timeseries', {
    options: { legend },
    fieldConfig: { defaults: { custom: { stacking: { mode: 'normal', group: 'A' }, fillOpacity: 50 } } },
  }),
  'a text': panel('text', { options: { content: `**Why:** ${sentence}` } }),
  'a wrapped cell': table([sentence, 'b'], { 'custom.wrapText': true, 'custom.width': 300 }),
  'a gauge cell': table(['a'], { 'custom.cellOptions': { type: 'gauge', mode: 'basic' }, max: 2 }, 'Value'),
  'a coloured cell': table(['a'], { 'custom.cellOptions': { type: 'color-background' } }, 'Value'),
  'an image cell': table([svg], image),
};
for (const [name, one] of Object.entries(good)) {
  test(`${name} has no finding`, async () => assert.deepEqual((await drawn([one])).findings, []));
}

const mappedToSentence = {
  mappings: [{ type: 'value', options: { a: { text: sentence }, b: { text: sentence } } }],
  'custom.wrapText': true,
  'custom.width': 380,
};
const piledUp = '<div style="height: 4px">one</div><div>two</div>';
const tiny = { x: 0, y: 0, w: 3, h: 3 };
const cut = table([sentence], { 'custom.width': 200 });
const bad: [string, Panel, FindingKind, RegExp][] = [
  ['a cut cell', cut, 'clipped', /Usage includes/],
  ['a cut cell in a collapsed row', panel('row', { collapsed: true, panels: [cut] }), 'clipped', /Usage includes/],
  ['a cut cell far down', table([...'abcdefghijklmnopqrst', sentence], { 'custom.width': 200 }), 'clipped', /Usage/],
  ['a cut header', table(['a'], { displayName: sentence, 'custom.width': 200 }), 'clipped', /Usage includes/],
  ['a cut title', panel('stat', { title: sentence, gridPos: tiny }), 'clipped', /Usage includes/],
  ['text taller than its panel', panel('text', { options: { content: sentence }, gridPos: tiny }), 'clipped', /Usage/],
  ['rows sized by their raw values', table(['a', 'b'], mappedToSentence), 'clipped', /Usage includes/],
  ['text on text', panel('text', { options: { content: piledUp } }), 'overlap', /"one" and "two"/],
  ['a wide table', table(['a'], { 'custom.width': 900 }), 'sideways', /needs 1\d{3} px/],
  ['small text', panel('stat', { options: { text: { valueSize: 10 } } }), 'small text', /"1" is 10.0 px/],
  ['a misspelt override', table(['a'], { unit: 'bytes' }, 'nmae'), 'unmatched override', /nmae/],
  ['a bad query', panel('stat', { targets: [{ refId: 'A', expr: 'sum(' }] }), 'query error', /parse error/],
  ['a bad image', table(['data:image/svg+xml,<svg'], image), 'broken', /does not load/],
  ['a panel type', panel('piechart'), 'not implemented', /panel type piechart/],
  ['a panel setting', panel('stat', { timeShift: '1d' }), 'not implemented', /timeShift/],
  ['an option', panel('stat', { options: { glow: true } }), 'not implemented', /option glow/],
  ['a value of an option', panel('text', { options: { mode: 'html' } }), 'not implemented', /mode: "html"/],
  ['a transformation', panel('stat', { transformations: [{ id: 'regression' }] }), 'not implemented', /regression/],
  ['a field option', table(['a'], { 'custom.glow': true }), 'not implemented', /field option custom.glow/],
  ['a cell type', table(['a'], { 'custom.cellOptions': { type: 'geo' } }), 'not implemented', /cell type geo/],
];
for (const [name, one, kind, detail] of bad) {
  test(`${kind}: ${name}`, async () => {
    const { findings } = await drawn([one]);
    assert.ok(findings.some((found) => found.kind === kind && detail.test(found.detail)), JSON.stringify(findings));
  });
}

test('an override that matches in one cluster is in use', () => {
  const use = { panelId: 1, panel: 'Title', matcher: 'byName "a"' };
  assert.deepEqual(unmatchedOverrides([{ ...use, matched: true }, { ...use, matched: false }]), []);
});

test('a table that scrolls down gets a note', async () => {
  const { findings, notes } = await drawn([table([...'abcdefghij'])]);
  assert.deepEqual(findings, []);
  assert.match(notes.join(), /shows \d of 10 rows/);
});

test('a panel repeats for each value of a variable', async () => {
  const query = `query_result(${labelled('a')} or ${labelled('b')})`;
  const list = [{ name: 'node', type: 'query', query, regex: '/name="(.*?)"/', includeAll: true, sort: 1 }];
  await drawn([panel('stat', { title: 'Node $node', repeat: 'node' })], { templating: { list } });
  assert.deepEqual(await page.locator('[data-panel] h2').allTextContents(), ['Node a', 'Node b']);
});

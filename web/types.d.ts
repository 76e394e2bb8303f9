// The parts of the report's document that the page draws. docs/reference/output.md describes them.

interface Findings { summary: string[]; sentences: Record<string, string> }
interface Agreement { adjusted_rand: number; matching_ratio: number }
interface Metric { metric: string; unit: string; title: string; display_unit: string; display_factor: number }
interface Level { typical: number | null; peak: number | null; typical_text: string; peak_text: string }
interface Headline extends Level { share_of_use: number | null; day: (number | null)[] | null }
interface Mark { metric: string; instance: string; weight: number; group: Level; fleet: Level }

interface Group {
  name: string;
  size: number;
  share: number;
  reason: string;
  most_typical: string[];
  headlines: Headline[];
  fingerprint: Mark[];
  precision: number | null;
  recall: number | null;
  f_measure: number | null;
}

interface Member extends Record<'host' | 'cluster' | 'workload', string | null> {
  entity: string;
  group_index: number;
  map: number[];
  peaks: (number | null)[];
  labels: Record<string, string>;
  ended: boolean;
}
interface Span { from: string; to: string }
interface GroupChange { entity: string; from: string; to: string }
interface Epoch { span: Span; changes: GroupChange[]; map: (number[] | null)[] | null }
interface Curves { method: string; choices: Record<string, number>; distortion: number[]; bic: (number | null)[]; silhouette: (number | null)[] }

interface GroupsDocument extends Findings {
  k: Curves | null;
  across_spaces: Agreement | null;
  headlines: Metric[];
  fleet: Headline[];
  groups: Group[];
  labels: { key: string; agreement: Agreement | null }[];
  map_share: number;
  members: Member[];
  epochs: Epoch[];
  span: Span;
}

interface Steps { start: string; seconds: number; count: number }
interface Factor {
  name: string;
  share: number;
  entities: string[];
  loadings: { entity: Record<string, number>; metric: Record<string, number>; time: (number | null)[] };
}
interface Forecast extends Metric { method: string; factors_error: number | null; yesterday_error: number | null; peak_text: string; values: (number | null)[] }
interface FactorsDocument extends Findings {
  steps: Steps;
  factors: Factor[];
  relations: { factors: string[]; kind: string; reason: string }[];
  forecast: { start: string; metrics: Forecast[] } | null;
}

interface CorrelateDocument extends Findings {
  scope: string;
  metric_count: number;
  threshold: number;
  blocks: { entities: string[]; metric: string; count: number; recurs: boolean }[];
  pairs: { entities: string[]; metrics: string[]; correlation: number; recurs: boolean }[];
  heatmap: { names: string[]; names_per_cell: number; values: (number | null)[][] };
}

interface Appetite { entity: string; class: string; shares: Record<string, number | null>; strip: string }
interface DominantDocument extends Findings {
  steps: Steps;
  basis: string;
  classes: Record<string, number>;
  entities: Appetite[];
  hosts: { name: string; classes: Record<string, number>; leans_to: string | null }[];
}

interface Host {
  name: string;
  entities: string[];
  spare: boolean;
  new: boolean;
  cluster: string | null;
  risk: number | null;
  peak: Record<string, number>;
  overloaded: number;
  requested?: Record<string, number>;
  allocatable?: Record<string, number>;
  day: { resource: string; largest: { entity: string; mean: number[] }[]; others: number[]; peak: number[] } | null;
}
interface Trial { headroom: number; hosts: number; risk: number | null; worst_risk: number | null }
interface HostRow { name: string; cluster: string | null; role: string; host: Host | null }
interface Move { entity: string; from: string | null; to: string }
type RunOut = Record<'runs_out' | 'earliest' | 'latest', string | null>;
interface ShapeOption extends Record<'hosts' | 'price' | 'licences' | 'power' | 'cost', number | null> { name: string; problem: string | null }
interface Cluster { name: string; hosts_before: number; hosts: number; spares: number; risk: number | null; growth: RunOut; options: ShapeOption[] }
interface RunOutForecast extends RunOut, Record<'level' | 'room' | 'per_month' | 'error' | 'error_of_no_change', number | null> {
  cluster: string | null;
  title: string;
  level_text: string;
}
interface PlanDocument extends Findings {
  price: number | null;
  saving: { per_year: number | null };
  horizon_years: number | null;
  clusters: Cluster[];
  options: ShapeOption[];
  forecasts: RunOutForecast[];
  risk: number | null;
  worst_risk: number | null;
  headroom: number;
  lower_bound: number;
  before: { basis: string; hosts: number };
  curve: Trial[];
  host_kind: string;
  kubernetes?: { drain: string[]; nodes_after_rightsize: number | null };
  hosts: Host[];
  moves: Move[];
}
interface ReplayDocument extends Findings {
  host_kind: string;
  hosts: Host[];
  worst: { host: string; resource: string; start: string; load: number; entities: string[] }[];
}
interface Size { change_text: string; freed: number; peak: number; peak_text: string }
interface ContainerSize { freed: number; request_text: string; limit_text: string }
interface Sized { verdict: string; cpu: { freed: number } | null; memory: { freed: number } | null }
interface SizedEntity { entity: string; verdict: string; reason: string; cpu: Size | null; memory: Size | null }
interface Container { title: string; kind: string; container: string; verdict: string; reason: string; cpu: ContainerSize; memory: ContainerSize }
interface RightsizeDocument extends Findings {
  entities: SizedEntity[];
  containers?: Container[];
}
interface RulesDocument extends Findings { rules: { name: string; kind: string; entities: string[]; workloads?: string[]; reason: string }[] }

interface Trace extends Metric, Partial<Record<'low' | 'high' | 'lowest' | 'highest' | 'against', (number | null)[]>> {
  steps: Steps;
  values: (number | null)[];
  figure?: { name: string; value: number };
}
interface Finding { metric: string; reason: string; alike: string[]; same_as?: string | null; chart?: Trace }
interface Outlier { entity: string; score: number; peer_set: string; metrics: Finding[] }
interface Split extends Finding { p_value: number; modes: { entities: string[] }[] }
interface OutliersDocument extends Findings { basis_text: string; outliers: Outlier[]; splits: Split[]; scores: Record<string, number | null> }
interface Suspect extends Finding {
  entity: string | null;
  score: number;
  finding: boolean;
  overall?: number[];
  conditional?: number[];
}
interface Kpi extends Metric { first_edge: number; bin_width: number }
interface Hop { service: string; entity: string | null; reason: string }
interface Rollout { namespace: string; workload: string; time: string; cpu_ratio: number | null; memory_ratio: number | null }
interface ExplainDocument extends Findings {
  findings: number;
  suspects: Suspect[];
  kpi?: Kpi;
  path?: Hop[];
  during?: Span | null;
  baseline_parts?: Span[];
  rollouts?: Rollout[];
  subject_name?: string;
  against_name?: string;
  against?: string[];
  sides?: { metric: string; subject: Level; against: Level; finding: boolean; chart?: Trace }[];
}

interface Stretch { entity: string; start: string; end: string }
interface Anomaly extends Stretch { kind: string; severity: string; score: number; reason: string; chart?: Trace }
interface AnomaliesDocument extends Findings { anomalies: Anomaly[] }
interface Segment extends Stretch { phase: number; phase_name: string }
interface Phase { phase: number; name: string; count: number; share: number; usual_seconds: number | null; period_seconds: number | null; use_text: string; workload?: string | null; idle?: boolean }
interface FlamePhase { phase: number; name: string; role: string; workload: string | null; idle: boolean; seconds: number; cores: number | null; samples: number; frames: number[] }
interface Call { name: string; samples: number; depth: number; caller: Call | null; callees: Call[] }
interface Life { entity: string; phases: Phase[]; now: { reason: string }; watched?: boolean; flame_graphs?: { functions: string[]; phases: FlamePhase[] } }
interface PhasesDocument extends Findings { span: Span; entities: Life[]; segments: Segment[] }
interface IdentifyDocument extends Findings { matches: { entity: string; workload: string | null; confidence: number | null; reason: string }[] }

interface Incident extends Anomaly { entities: string[]; ongoing: boolean; symptom: string; command: string; seen_before?: { name: string } | null }
interface AttentionDocument extends Findings {
  new_outliers: Outlier[];
  incidents: Incident[];
  older: Incident[];
  expected: { entity: string; symptom?: string; expected: { reason: string; until: string | null } }[];
  unchecked: Record<'incidents' | 'new_outliers' | 'regrouped', string | null>;
  regrouped: (GroupChange & { reason: string })[];
}

interface InspectDocument extends Findings {
  span: Span | null;
  step_seconds: number;
  simulated: boolean;
  warnings: string[];
  entities: { name: string; kind: string; samples: number; labels: Record<string, string> }[];
  metrics: { name: string; unit: string; role: string; samples: number; missing: number; range_text: string }[];
  inputs: { format: string; guesses_text: string; paths: string[] }[];
}

interface Sections {
  attention: AttentionDocument;
  groups: GroupsDocument;
  outliers: OutliersDocument;
  explain: ExplainDocument;
  anomalies: AnomaliesDocument;
  phases: PhasesDocument;
  identify: IdentifyDocument;
  plan: PlanDocument;
  replay: ReplayDocument;
  rightsize: RightsizeDocument;
  rules: RulesDocument;
  factors: FactorsDocument;
  correlate: CorrelateDocument;
  dominant: DominantDocument;
}
/** null for what the data cannot give. */
type Documents = { [Name in keyof Sections]: Sections[Name] | null };

interface Action { topic: string; urgency: string; action: string; reason: string; entity: string | null; start: string | null }
interface Overview { figures: (Tile & { topic: string })[]; actions: Action[] }
interface Omitted { section: string; reason: string }
/** What the page holds of a report, apart from its sections. */
interface ReportDocument extends Overview {
  span: Span | null;
  simulated: boolean;
  zone: string;
  kinds: Record<string, number>;
  headlines: { section: string; text: string }[];
  warnings: string[];
  inspect: InspectDocument;
  sections: (keyof Sections)[];
  omitted: Omitted[];
}

type Content = Node | string | null;
type Query = Record<string, string | string[] | null>;
type Page = 'entity' | 'group' | 'host' | 'cluster' | 'workload';
interface App {
  zone: string;
  noun: string;
  live: boolean;
  /** Draws from these commands' documents, of which the first is needed. `what` says what is awaited. */
  panel: (what: string, commands: (keyof Sections)[], show: (found: Documents) => Content[]) => HTMLElement;
}
interface View {
  /** In its tab's menu. */
  label?: string;
  /** For a page of one thing: the view that lists them. */
  under?: string;
  /** A report has the view if it has any of these. */
  needs?: (keyof Sections)[];
  title: (query: URLSearchParams) => string;
  draw: (query: URLSearchParams) => Content[];
}
interface Frame { views: Map<string, View>; source: string; scope: () => HTMLElement; names: () => string[] }
interface Tile { text: string; title: string; href?: string; alarming?: boolean }
/** A search goes by what is shown if it is `numeric`, and otherwise by the value. */
interface Column<Row> { title: string; value: (row: Row) => string | number | null; show?: (row: Row) => Content; numeric?: boolean; prose?: boolean; isName?: boolean }
/** A band is its high line, and then its low one. */
interface Line { label: string; values: (number | null)[]; colour: string; dashed?: boolean; marked?: number; band?: 'high' | 'low' }
/** From 0 to 1, across a chart. */
interface Shade { from: number; to: number; colour: string }
interface Marked { name: string; span: Span; colour: string }
interface TraceAbout { entity?: string | null; name?: string; other?: string; band?: string; marks?: Marked[] }
interface Cloud { label: string; colour: string; shape: string; points: { x: number; y: number; name: string }[] }

declare class Chart {
  static defaults: { color: string; borderColor: string; animation: boolean; font: { family: string } };
  static getChart(canvas: HTMLCanvasElement): Chart | undefined;
  ctx: CanvasRenderingContext2D;
  chartArea: { left: number; right: number; top: number; bottom: number };
  constructor(canvas: HTMLCanvasElement, configuration: object);
  destroy(): void;
}

// The data that writers/html*.c puts in the page. Times are seconds. Only the type checker reads this.

interface PageData {
    head: Head;
    labels: string[];
    // The rest is missing when the verdict is `error`.
    gone: { rule: string; message: string }[];
    findings: Finding[];
    rest: Record<string, number>;
    waits: WaitTables | null;
    charts: { has_names: boolean; matrix: Matrix; clocks: Clocks; ranks_per_bin: number; bins: Bin[] };
}

interface Head {
    tool: { version: string };
    verdict: "pass" | "fail" | "error" | "incomplete";
    message: string;
    complete: boolean;
    archive: { path: string; creator: string; processes: number; events: number; seconds: number };
    summary: Record<string, number>;
    time: Record<string, number>;
    baseline?: { path: string };
    incomplete_rules: string[];
    disabled_rules: string[];
    not_applicable?: string[]; // Missing when the verdict is `error`.
    ranks_known: boolean;
    label_count: number;
    gone_count: number;
    baselined_count: number;
    failing_count: number;
}

// `entered` and `time` count from the finding's `origin`.
interface TraceEvent {
    kind: "send" | "receive" | "collective" | "one-sided" | "other";
    rank: number;
    location: string;
    call: string | null;
    event: number; // 0 where there is none.
    never_returned: boolean;
    entered: number;
    time: number;
}

interface Step extends TraceEvent {
    seconds: number;
    action: string;
    label: string | null;
    source: string | null; // The call's own file and line.
    culprit: boolean;
    peer: number | null;
}

interface Stroke {
    from: TraceEvent | null;
    to: TraceEvent | null;
    peer: number;
    tag: number;
    bytes: number;
    faults: number; // Bits by the matrix's layer.
}

interface Finding {
    rule: string;
    severity: "error" | "warning" | "note";
    cause: string | null;
    blame: string | null;
    message: string;
    note: string | null;
    help: string;
    ranks: string;
    communicator: { id: number; name: string } | null;
    fingerprint: string;
    baselined: boolean;
    fails: boolean;
    unnamed: string | null;
    place: { phrase: string | null; call_path: string[] } | null;
    origin: number;
    lanes: { rank: number; gaps: [number, number][] }[];
    steps: Step[];
    step_count: number;
    is_cycle: boolean;
    strokes: Stroke[];
    examples: Step[]; // Those after the first.
}

interface Matrix {
    side: number;
    ranks_per_bin: number;
    layers: number[][]; // Index and count in turn. An index is receiver * side + sender.
}

interface Clocks {
    fault: "offset" | "drift" | null;
    worst: number;
    tolerance: number;
}

// Means over the bin's ranks without start-up, and its extremes as a rank and a value.
interface Bin {
    total: number;
    mpi: number;
    late_sender: number;
    late_receiver: number;
    collective_wait: number;
    longest_wait: [number, number];
    greatest_offset: [number, number];
    least_offset: [number, number];
    cut: { count: number; rank: number } | null; // Those whose recording ends early, and the first.
}

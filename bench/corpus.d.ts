export interface SampleTask {
    title: string;
    description: string;
    labels: string[];
    priority: number;
    /** `YYYY-MM-DD` */
    due: string | undefined;
    /** The index of an earlier task. */
    dependsOn: number | undefined;
}
/** One task in a hundred has this word in its title. */
export declare const SEARCH_WORD = "quarantine";
/** Mulberry32: the same numbers from the same seed. */
export declare function seededRandom(seed: number): () => number;
/** Titles of about 50 characters and descriptions of about 300, with labels, priorities, dates and dependencies. */
export declare function sampleTasks(count: number, seed?: number): SampleTask[];

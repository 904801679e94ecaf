CREATE TABLE cases (
    id TEXT PRIMARY KEY,
    updated_ms BIGINT NOT NULL,
    fingerprint TEXT NOT NULL,
    grade TEXT NOT NULL,
    cause TEXT NOT NULL,
    summary TEXT NOT NULL,
    input TEXT NOT NULL,
    occurrences BIGINT NOT NULL
);

CREATE INDEX cases_by_time ON cases (updated_ms);

CREATE TABLE events (
    case_id TEXT NOT NULL,
    sequence BIGINT NOT NULL,
    at_ms BIGINT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (case_id, sequence)
);

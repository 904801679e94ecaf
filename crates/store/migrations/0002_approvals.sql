CREATE TABLE approvals (
    action_hash TEXT PRIMARY KEY,
    case_id TEXT NOT NULL,
    asked_ms BIGINT NOT NULL,
    state TEXT NOT NULL,
    answered_by TEXT NOT NULL,
    request TEXT NOT NULL
);

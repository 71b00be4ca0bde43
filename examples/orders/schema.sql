CREATE TABLE orders (
    id serial PRIMARY KEY,
    customer text NOT NULL,
    cents integer NOT NULL CHECK (cents > 0),
    state text NOT NULL DEFAULT 'open'
);

-- name: page
SELECT * FROM (/*listing*/) listing WHERE /*after*/ ORDER BY /*order*/ LIMIT $page_size OFFSET $page_skip;

-- name: count
SELECT count(*) FROM (/*listing*/) listing;

-- name: numbered
SELECT *, row_number() OVER (ORDER BY /*order*/) AS page_number FROM (/*listing*/) unnumbered;

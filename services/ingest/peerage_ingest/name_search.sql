-- name: has_words
-- NFKD parts a letter from its accents, which are then dropped.
NOT EXISTS (
    SELECT FROM unnest($name_words::text[]) AS word
    WHERE strpos(regexp_replace(lower(normalize(/*names*/, NFKD)), '[\u0300-\u036f]', '', 'g'),
                 regexp_replace(lower(normalize(word, NFKD)), '[\u0300-\u036f]', '', 'g')) = 0
)

-- What hyperfine.c reads of a report of hyperfine, which is ?1. It takes the columns by name.

-- A row for each command.
SELECT key + 1 AS number,
       json_extract(value, '$.command') AS command,
       json_extract(value, '$.mean') AS mean,
       json_extract(value, '$.user') AS user,
       json_extract(value, '$.system') AS system,
       json_extract(value, '$.parameters') AS parameters,
       EXISTS (SELECT 1 FROM json_each(result.value, '$.exit_codes') WHERE value IS NOT 0) AS failed
FROM json_each(?1, '$.results') result;

-- A row for each of the parameters ?2.
SELECT key, value FROM json_each(?2);

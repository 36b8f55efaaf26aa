-- What fio_json.c reads of a report of fio, which is ?1. It takes the columns by name.

-- The one row that holds for all jobs.
SELECT json_extract(?1, '$.timestamp_ms') AS printed_ms,
       json_extract(?1, '$."global options"') AS options,
       json_extract(?1, '$."global options".verify') AS verify,
       json_extract(?1, '$."global options".create_only') AS create_only,
       coalesce(json_extract(?1, '$."global options".ramp_time'),
                json_extract(?1, '$."global options".startdelay')) AS pause;

-- A row for each direction of each job, but for the job named ?2. A client of fio servers lists its
-- jobs under client_stats. Percentiles are in nanoseconds.
SELECT job.key AS job_index,
       coalesce(json_extract(job.value, '$.jobname'), 'job') AS name,
       json_extract(job.value, '$.groupid') AS group_id,
       json_extract(job.value, '$.eta') AS eta,
       json_extract(job.value, '$.elapsed') AS elapsed,
       json_extract(job.value, '$.error') AS error,
       json_extract(job.value, '$.job_start') AS started_ms,
       json_extract(job.value, '$."job options"') AS options,
       json_extract(job.value, '$."job options".verify') AS verify,
       json_extract(job.value, '$."job options".create_only') AS create_only,
       json_extract(job.value, '$."job options".wait_for') AS wait_for,
       json_extract(job.value, '$."job options".startdelay') AS startdelay,
       json_extract(job.value, '$."job options".ramp_time') AS ramp_time,
       json_extract(job.value, '$."job options".new_group') AS new_group,
       coalesce(json_extract(job.value, '$."job options".stonewall'),
                json_extract(job.value, '$."job options".wait_for_previous')) AS stonewall,
       flow.key AS direction,
       json_extract(flow.value, '$.iops') AS iops,
       json_extract(flow.value, '$.bw') AS kib_per_s,
       json_extract(flow.value, '$.runtime') AS runtime_ms,
       coalesce(json_extract(flow.value, '$.lat_ns.mean'),
                json_extract(flow.value, '$.lat.mean') * 1000) AS latency_ns,
       coalesce(json_extract(flow.value, '$.clat_ns.percentile."50.000000"'),
                json_extract(flow.value, '$.clat.percentile."50.000000"') * 1000) AS p50,
       coalesce(json_extract(flow.value, '$.clat_ns.percentile."95.000000"'),
                json_extract(flow.value, '$.clat.percentile."95.000000"') * 1000) AS p95,
       coalesce(json_extract(flow.value, '$.clat_ns.percentile."99.000000"'),
                json_extract(flow.value, '$.clat.percentile."99.000000"') * 1000) AS p99,
       coalesce(json_extract(flow.value, '$.clat_ns.percentile."99.900000"'),
                json_extract(flow.value, '$.clat.percentile."99.900000"') * 1000) AS p99_9
FROM json_each(coalesce(json_extract(?1, '$.jobs'), json_extract(?1, '$.client_stats'))) job,
     json_each(job.value) flow
WHERE flow.key IN ('read', 'write', 'trim', 'mixed') AND name != ?2;

-- Each query must give what stock SQLite gives on the same rows. With ORDER BY at its end, in the same order.
SELECT * FROM emp;
SELECT 1, 'a', NULL, x'00ff', -9223372036854775808, 0x10, 1e3, 1_000;
SELECT e.*, d.name FROM emp e, dept d WHERE e.dept = d.id;
SELECT name AS n, pay * 2 AS p FROM emp WHERE p > 150 ORDER BY p DESC, n;
SELECT id AS pay, pay AS id FROM emp WHERE pay > 70 ORDER BY pay;
SELECT name FROM emp ORDER BY pay DESC NULLS FIRST, id LIMIT 3 OFFSET 1;
SELECT name FROM emp ORDER BY pay NULLS LAST, id LIMIT 2, 3;
SELECT id FROM emp ORDER BY 1 LIMIT -1 OFFSET 6;
SELECT id FROM emp ORDER BY 1 LIMIT (SELECT count(*) FROM dept);
SELECT id FROM emp LIMIT 0;
SELECT DISTINCT dept FROM emp ORDER BY dept DESC;
SELECT DISTINCT dept, pay > 70 FROM emp;
SELECT DISTINCT 5 FROM emp;
SELECT 7 / 2, -7 / 2, 7 % -3, 1 / 0, 5 % 0, 1 << 4, ~5, 6 & 3, 6 | 3, - - 3, +4;
SELECT id / 2, pay % 7, pay / (id - 3), -pay, id || '-' || name FROM emp;
SELECT id FROM emp WHERE pay;
SELECT id FROM emp WHERE NOT (pay > 70 AND dept = 1);
SELECT id, pay IS NULL, pay NOTNULL, pay IS 50, pay IS NOT boss, pay IS DISTINCT FROM 50, (pay > 60) IS TRUE, (pay > 60) IS NOT FALSE FROM emp;
SELECT id FROM emp WHERE id = '3' OR id = 4.0 OR name = 5;
SELECT id FROM emp WHERE pay BETWEEN 50 AND 80 AND id NOT BETWEEN 2 AND 3;
SELECT id, dept IN (1, NULL), dept NOT IN (1, 2), dept IN (), dept IN (boss, id) FROM emp;
SELECT id FROM emp WHERE name LIKE '%a%' AND name NOT LIKE '_a%' OR name GLOB 'E*' OR like('o!%%', name, '!');
SELECT id, CASE dept WHEN 1 THEN 'one' WHEN 2 THEN 2 END, CASE WHEN pay > 70 THEN pay ELSE -1 END FROM emp;
SELECT coalesce(pay, boss, 0), nullif(dept, 1), iif(pay > 60, name, NULL), max(id, boss), typeof(pay), printf('%03d', id), hex(name) FROM emp;
SELECT CAST(id AS TEXT), CAST('12' AS INTEGER), CAST(pay AS REAL) FROM emp;
SELECT count(*) FROM emp WHERE abs(random()) % 2 BETWEEN 0 AND 1 AND CASE abs(random()) % 2 WHEN 0 THEN 1 WHEN 1 THEN 1 END;
SELECT count(*) FROM (SELECT abs(random() % 1000000000) AS r FROM emp GROUP BY 1 ORDER BY r);
SELECT date('2024-01-31', '+1 month'), date('no'), unixepoch('2024-01-01') + id, strftime('%Y', '2024-01-01') || name FROM emp;

-- Collations
SELECT name FROM emp ORDER BY name COLLATE NOCASE, id;
SELECT name FROM emp ORDER BY 1 COLLATE NOCASE DESC, id;
SELECT id FROM emp WHERE name = 'ADA' COLLATE NOCASE;
SELECT id FROM emp WHERE name COLLATE NOCASE IN ('ADA', 'BO');
SELECT count(DISTINCT name COLLATE NOCASE), lower(max(name COLLATE NOCASE)) FROM emp;
SELECT id FROM (SELECT id, name COLLATE NOCASE AS n FROM emp) WHERE n = 'ADA';
SELECT a.id, b.id FROM emp a JOIN emp b ON a.name = b.name COLLATE NOCASE;
SELECT name FROM dept UNION SELECT 'SALES2' ORDER BY name COLLATE NOCASE;

-- Row values
SELECT id FROM emp WHERE (dept, pay) = (1, 50) OR (dept, pay) > (2, 60);
SELECT id, (dept, pay) <> (1, 50), (dept, pay) <= (2, 80), (dept, pay) IS (NULL, 40), (dept, id) BETWEEN (1, 2) AND (2, 4) FROM emp;
SELECT id FROM emp WHERE (dept, id) IN (VALUES (1, 1), (2, 4));
SELECT id FROM emp WHERE (dept, pay) IN (SELECT dept, max(pay) FROM emp GROUP BY dept);
SELECT id FROM emp WHERE (dept, pay) NOT IN (SELECT dept, max(pay) FROM emp GROUP BY dept);
SELECT id FROM emp WHERE (dept, pay) = (SELECT dept, pay FROM emp WHERE id = 2);

-- Aggregates
SELECT count(*), count(pay), sum(pay), avg(pay), min(name), max(pay), total(pay), count(DISTINCT dept), sum(DISTINCT pay) FROM emp;
SELECT count(*), sum(pay), total(pay), min(pay) FROM emp WHERE id < 0;
SELECT dept, count(*) c FROM emp GROUP BY dept HAVING c > 1 ORDER BY c DESC, 1;
SELECT dept + 1 AS d, sum(pay) + dept FROM emp GROUP BY dept;
SELECT id % 3 AS r, count(*) FROM emp GROUP BY r ORDER BY sum(id), r;
SELECT name, max(pay) FROM emp WHERE dept = 2;
SELECT dept, name, min(id) FROM emp GROUP BY 1;
SELECT dept FROM emp GROUP BY dept HAVING min(pay) > 40;
SELECT 5 AS k, count(*) FROM emp GROUP BY k;
SELECT 5 AS k, count(*) FROM emp WHERE id < 0 GROUP BY k;
SELECT count(*) FROM emp HAVING count(*) > 100;
SELECT CASE WHEN 0 THEN count(*) ELSE 1 END FROM emp;
SELECT count(*) FILTER (WHERE pay > 60), sum(pay) FILTER (WHERE dept = 1), count(DISTINCT dept) FILTER (WHERE id > 3) FROM emp;
SELECT dept, group_concat(name, '+' ORDER BY id DESC), json_group_array(id ORDER BY id) FROM emp GROUP BY dept;
SELECT printf('%d!', sum(pay)) FROM emp GROUP BY dept HAVING hex(count(*)) <> '31';
SELECT hex(dept), count(*) FROM emp GROUP BY 1;
SELECT dept, (SELECT name FROM dept WHERE dept.id = emp.dept), count(*) FROM emp GROUP BY dept;
SELECT (SELECT sum(emp.pay) FROM dept LIMIT 1) FROM emp;
SELECT dept FROM emp GROUP BY dept HAVING sum(pay) > (SELECT avg(pay) * 2 FROM emp) OR dept IN (SELECT 3);
SELECT count(*) FROM (SELECT count(*) FROM emp WHERE hex(id) <> '');
SELECT DISTINCT count(*) FROM emp GROUP BY dept;

-- Windows
SELECT id, row_number() OVER (ORDER BY id DESC), rank() OVER (PARTITION BY dept ORDER BY pay), sum(pay) OVER () FROM emp;
SELECT id, sum(pay) OVER (ORDER BY id ROWS BETWEEN 1 PRECEDING AND 1 FOLLOWING EXCLUDE CURRENT ROW), lag(name, 1, '-') OVER (ORDER BY id) FROM emp;
SELECT id, count(*) OVER (ORDER BY pay RANGE 20 PRECEDING), count(*) OVER (ORDER BY dept GROUPS BETWEEN CURRENT ROW AND 1 FOLLOWING) FROM emp;
SELECT id, sum(id) OVER w, min(pay) OVER (p ORDER BY id), count(*) FILTER (WHERE pay > 50) OVER p FROM emp WINDOW p AS (PARTITION BY dept), w AS (p ORDER BY id DESC);
SELECT dept, sum(sum(pay)) OVER (ORDER BY dept), rank() OVER (ORDER BY count(*)) FROM emp GROUP BY dept;
SELECT id FROM (SELECT id, dept, row_number() OVER (ORDER BY id) AS n FROM emp) WHERE dept = 2 AND n > 3;
SELECT id FROM emp ORDER BY row_number() OVER (ORDER BY id DESC);

-- Joins
SELECT e.id, d.id FROM emp e LEFT JOIN dept d ON d.id = e.dept AND d.name <> 'sales';
SELECT e.id, d.id FROM emp e LEFT JOIN dept d ON d.id = e.dept AND e.pay > 60;
SELECT e.id FROM emp e LEFT JOIN dept d ON d.id = e.dept WHERE d.id IS NULL;
SELECT e.id, d.id FROM emp e RIGHT JOIN dept d ON d.id = e.dept AND d.id > 1 WHERE coalesce(e.pay, 99) > 60;
SELECT e.id, d.id FROM emp e FULL JOIN dept d ON d.id = e.dept WHERE e.id IS NULL OR d.id IS NULL;
SELECT e.id, d.id FROM emp e FULL JOIN dept d ON d.id + 1 = coalesce(e.dept, 4) + 1;
SELECT a.id, d.id FROM emp a JOIN emp b ON a.boss = b.id AND b.pay > 60 RIGHT JOIN dept d ON d.id = a.dept;
SELECT e.id, d.id FROM emp e FULL JOIN dept d ON hex(d.id) = hex(e.dept) AND d.name = 'sales';
SELECT a.id, b.n FROM emp a FULL JOIN (SELECT name COLLATE NOCASE AS n FROM emp) b ON b.n = a.name;
WITH h AS (SELECT hex(id) AS k FROM dept) SELECT * FROM h a FULL JOIN h b ON a.k = hex(b.k - 29);
SELECT a.id, d.id, b.id FROM emp a FULL JOIN dept d ON d.id = a.dept AND a.pay > 50 FULL JOIN emp b ON b.boss = d.id WHERE b.id IS NOT 2;
SELECT count(*), count(a.id), count(d.id) FROM emp a FULL JOIN dept d ON a.id < 0 JOIN dept x ON x.id = coalesce(d.id, 1);
SELECT * FROM (SELECT dept, count(*) AS n FROM emp GROUP BY 1) FULL JOIN (SELECT id AS dept, name FROM dept) USING (dept) WHERE dept > 2;
SELECT * FROM emp JOIN dept USING (id);
SELECT * FROM dept FULL JOIN emp USING (id);
SELECT id, emp.id, dept.id FROM dept RIGHT JOIN emp USING (id);
SELECT * FROM emp NATURAL JOIN (SELECT id AS dept, name AS title FROM dept);
SELECT count(*) FROM emp CROSS JOIN dept, emp AS other;
SELECT a.id, b.id FROM emp a JOIN emp b ON a.pay < b.pay AND a.dept = b.dept;
SELECT a.id, b.id FROM emp a JOIN emp b ON a.pay IS b.pay;
SELECT a.id, b.id FROM emp a JOIN emp b ON a.id = b.boss OR a.boss = b.id;
SELECT a.id, b.id FROM emp a JOIN emp b ON hex(a.id) = hex(b.boss);
SELECT a.id, b.id FROM emp a LEFT JOIN emp b ON a.id + 1 = b.boss * 2;
SELECT a.id FROM emp a LEFT JOIN emp b ON a.id = b.boss WHERE coalesce(b.dept, 1) = a.dept + 0;
SELECT a.id, x.k FROM emp a LEFT JOIN (SELECT json_array(boss) ->> 0 AS k FROM emp) x ON x.k = a.id;
SELECT a.id, x.k FROM emp a LEFT JOIN (SELECT json_array(boss || '') ->> 0 AS k FROM emp) x ON x.k = a.id;
SELECT e.id, x.one FROM emp e LEFT JOIN (SELECT id, 1 AS one, coalesce(NULL, name) AS n FROM dept) x ON x.id = e.dept;
SELECT d.id, a.id AS a, b.id AS b FROM dept d LEFT JOIN (emp a JOIN emp b ON a.boss = b.id) ON a.dept = d.id;
SELECT d.id, a.id AS a, b.id AS b FROM dept d LEFT JOIN (emp a JOIN emp b ON hex(a.boss) = hex(b.id)) ON a.dept = d.id;
SELECT a.id, c.id FROM emp a JOIN emp b ON b.id = c.id, dept c WHERE a.boss = b.id;
SELECT d.name, count(e.id) FROM dept d LEFT JOIN emp e ON e.dept = d.id GROUP BY d.name;
SELECT 1 FROM emp LEFT JOIN dept ON 0 WHERE emp.id = 1;
SELECT id, j.value FROM (SELECT id AS n, json_array(id, boss) AS a FROM emp), json_each(a) AS j WHERE n < 3;
SELECT e.id, j.key FROM emp e JOIN json_each('[2, 4]') j ON j.value = e.id;

-- Subqueries
SELECT id FROM emp WHERE dept IN (SELECT id FROM dept WHERE name <> 'sales');
SELECT id FROM dept WHERE id NOT IN (SELECT dept FROM emp);
SELECT id FROM dept WHERE id NOT IN (SELECT dept FROM emp WHERE dept IS NOT NULL);
SELECT id FROM emp WHERE dept NOT IN (SELECT id FROM dept WHERE id < 0);
SELECT id, dept IN (SELECT id FROM dept WHERE id > 1) FROM emp;
SELECT id FROM emp e WHERE pay IN (SELECT pay FROM emp WHERE boss = e.boss AND id <> e.id);
SELECT id FROM emp e WHERE pay NOT IN (SELECT pay FROM emp WHERE dept = e.dept AND id <> e.id);
SELECT id FROM emp e WHERE id IN (SELECT id FROM emp WHERE dept = e.dept ORDER BY id DESC LIMIT 1);
SELECT id FROM emp WHERE 2 IN (SELECT id FROM dept) AND 9 NOT IN (SELECT id FROM dept);
SELECT id FROM dept d WHERE EXISTS (SELECT * FROM emp WHERE dept = d.id AND pay > d.id * 30 LIMIT 1);
SELECT id FROM dept d WHERE NOT EXISTS (SELECT 1 FROM emp WHERE dept = d.id);
SELECT id FROM dept d WHERE EXISTS (SELECT count(*) FROM emp WHERE dept = d.id);
SELECT id FROM dept d WHERE EXISTS (SELECT 1 FROM emp WHERE dept = d.id LIMIT 1 OFFSET 2);
SELECT id FROM dept WHERE EXISTS (SELECT 1 FROM emp WHERE pay > 1000) OR id = 1;
SELECT id FROM dept WHERE NOT EXISTS (SELECT 1 FROM emp WHERE pay > 1000);
SELECT id FROM dept d WHERE EXISTS (SELECT 1 FROM emp a WHERE a.dept = d.id AND EXISTS (SELECT 1 FROM emp b WHERE b.boss = a.id AND b.dept <> d.id));
SELECT id, (SELECT count(*) FROM emp WHERE dept = d.id), (SELECT total(pay) + d.id FROM emp WHERE dept = d.id) FROM dept d;
SELECT id, (SELECT coalesce(max(pay), -1) FROM emp WHERE d.id = dept) FROM dept d;
SELECT id FROM dept d WHERE (SELECT count(*) FROM emp WHERE dept = d.id) = 0;
SELECT id FROM emp e WHERE pay > (SELECT avg(pay) FROM emp WHERE dept = e.dept);
SELECT id, (SELECT count(*) FROM emp WHERE pay < e.pay), (SELECT name FROM emp WHERE id = e.boss) FROM emp e;
SELECT id, (SELECT max(pay) FROM emp) AS top FROM emp WHERE pay = top;
SELECT id FROM emp WHERE (SELECT avg(pay) FROM emp) BETWEEN pay - 10 AND pay + 10;
SELECT (SELECT id FROM emp WHERE id < 0), (SELECT id FROM emp ORDER BY id DESC), EXISTS (SELECT 1);
SELECT sum((SELECT count(*) FROM emp WHERE dept = d.id)) FROM dept d;
SELECT id, (SELECT n FROM (SELECT count(*) AS n FROM emp WHERE dept = d.id)) FROM dept d;
SELECT id FROM dept d WHERE EXISTS (SELECT 1 FROM emp a, emp b WHERE a.dept = d.id AND b.dept = d.id AND a.id < b.id);
SELECT n FROM (SELECT hex(name) AS h, id AS n, pay FROM emp) WHERE pay > 60;
SELECT n FROM (SELECT hex(name) AS h, id AS n FROM emp ORDER BY id LIMIT 3) WHERE n > 1;
SELECT count(*) FROM (SELECT DISTINCT hex(dept), boss FROM emp);

-- Compounds and CTEs
SELECT id FROM emp UNION SELECT id + 5 FROM dept ORDER BY 1 DESC LIMIT 4;
SELECT dept FROM emp UNION ALL SELECT id FROM dept UNION SELECT 9 UNION ALL SELECT 9;
SELECT dept FROM emp EXCEPT SELECT 1 INTERSECT SELECT id FROM dept;
SELECT id, name FROM dept UNION ALL SELECT name, id FROM dept;
SELECT id AS a FROM dept UNION SELECT pay AS b FROM emp ORDER BY b;
SELECT dept.id + 1 FROM dept UNION SELECT 0 ORDER BY dept.id + 1;
SELECT dept, boss FROM emp UNION SELECT 1, 1 EXCEPT SELECT dept, boss FROM emp WHERE id IN (1, 6) UNION ALL SELECT 1, 1;
SELECT dept FROM emp INTERSECT SELECT boss FROM emp;
SELECT NULL EXCEPT SELECT NULL;
SELECT NULL UNION ALL SELECT id FROM dept;
SELECT count(*) FROM (SELECT hex(id), name FROM emp UNION SELECT hex(id), name FROM dept);
SELECT id FROM dept UNION ALL SELECT id FROM dept LIMIT 0;
VALUES (1, 'a'), (2, NULL);
SELECT column2 FROM (VALUES (1, 'a'), ('b', hex(2)));
WITH a AS (SELECT * FROM b WHERE n > 2), b(n) AS (SELECT id FROM emp) SELECT * FROM a x JOIN a y ON x.n = y.n + 1;
WITH r AS (SELECT random() AS v FROM dept) SELECT count(*) FROM r a JOIN r b ON a.v = b.v;
WITH d AS MATERIALIZED (SELECT id, hex(name) AS h FROM dept) SELECT h FROM emp JOIN d ON d.id = dept;
WITH ids AS (SELECT id FROM dept) SELECT id FROM emp WHERE id IN ids;
WITH unused AS (SELECT 1), emp AS (SELECT 5 AS id) SELECT id FROM emp;
SELECT id, (WITH mine AS (SELECT pay FROM emp WHERE dept = d.id) SELECT max(a.pay + b.pay) FROM mine a, mine b) FROM dept d;
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 5) SELECT sum(i) FROM n;
WITH n(i, s) AS (VALUES (0, NULL) UNION ALL SELECT i + 1, coalesce(s, '') || i FROM n LIMIT 4) SELECT * FROM n;
WITH RECURSIVE under(id, depth) AS (
  SELECT id, 0 FROM emp WHERE boss IS NULL UNION ALL SELECT e.id, depth + 1 FROM under u JOIN emp e ON e.boss = u.id ORDER BY 2 DESC, 1
) SELECT group_concat(id) FROM under;
WITH RECURSIVE up(id) AS (SELECT 6 UNION SELECT boss FROM emp, up WHERE emp.id + 0 = up.id + 0) SELECT * FROM up;

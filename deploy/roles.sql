-- Creates the ledger's database, its owner and four roles. `maxshapley migrate` then grants each
-- role its privileges. Run it with psql 15 or later, as a role that may create roles and databases.
--
-- From the environment it reads LEDGER_NAME, which names the database and its owner, and the five
-- passwords below. Running it again creates what is missing and sets the passwords.
\set ON_ERROR_STOP on
\set ledger maxshapley
\getenv ledger LEDGER_NAME
\getenv owner LEDGER_OWNER_PASSWORD
\getenv worker LEDGER_WORKER_PASSWORD
\getenv server LEDGER_SERVER_PASSWORD
\getenv operator LEDGER_OPERATOR_PASSWORD
\getenv auditor LEDGER_AUDITOR_PASSWORD

SELECT
    CASE WHEN NOT EXISTS (SELECT FROM pg_roles WHERE rolname = :'ledger' || duty)
        THEN format('CREATE ROLE %I LOGIN', :'ledger' || duty) END,
    format('ALTER ROLE %I PASSWORD %L', :'ledger' || duty, password)
FROM (VALUES
    ('', :'owner'),
    ('_worker', :'worker'),
    ('_server', :'server'),
    ('_operator', :'operator'),
    ('_auditor', :'auditor')
) AS logins (duty, password) \gexec

-- Short of a superuser, only a member of the owner can make its database.
GRANT :"ledger" TO CURRENT_USER;
SELECT format('CREATE DATABASE %I OWNER %1$I ENCODING UTF8 TEMPLATE template0', :'ledger')
WHERE NOT EXISTS (SELECT FROM pg_database WHERE datname = :'ledger') \gexec

-- By default every role may connect and make temporary tables.
REVOKE ALL ON DATABASE :"ledger" FROM PUBLIC;
SELECT format('GRANT CONNECT ON DATABASE %I TO %I', :'ledger', :'ledger' || duty)
FROM unnest(ARRAY['_worker', '_server', '_operator', '_auditor']) AS duty \gexec

-- Before PostgreSQL 15, every role may create tables too.
\connect :"ledger"
REVOKE CREATE ON SCHEMA public FROM PUBLIC;
GRANT CREATE ON SCHEMA public TO :"ledger";

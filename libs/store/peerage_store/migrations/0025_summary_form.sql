ALTER TABLE summaries ADD COLUMN structured boolean NOT NULL DEFAULT false;

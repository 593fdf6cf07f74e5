# Written by a model from the relations' names, before any score was seen.
entities:
  Peop: a person
  Org: an organisation
  Loc: a place
relations:
  Work_For:
    subject: Peop
    object: Org
    phrases: ["{subject} works for {object}", "{subject} is a member of {object}"]
  Live_In:
    subject: Peop
    object: Loc
    phrases: ["{subject} lives in {object}", "{subject} is from {object}"]
  OrgBased_In:
    subject: Org
    object: Loc
    phrases: ["{subject} is based in {object}", "{subject} is an organization in {object}"]
  Located_In:
    subject: Loc
    object: Loc
    phrases: ["{subject} is located in {object}", "{subject} is a part of {object}"]
  Kill:
    subject: Peop
    object: Peop
    phrases: ["{subject} killed {object}", "{object} was murdered by {subject}"]

//! The parts of a page that are made only if Python asks for them.

use std::sync::{Arc, Mutex};

use pyo3::{IntoPyObjectExt, prelude::*};
use trawlnet::{Document, Match, Page, QueryError};

use crate::{CrawlError, UsageError, engine::lock, exception};

/// URL, title and date.
type Entry = (String, Option<String>, Option<String>);

#[pyclass(frozen)]
pub struct Record {
    pub page: Page,
}

#[pymethods]
impl Record {
    fn url(&self) -> &str {
        self.page.url()
    }

    fn body(&self) -> PyResult<Vec<u8>> {
        self.page.body().map_err(exception)
    }

    fn source(&self) -> PyResult<String> {
        self.page.source().map_err(exception)
    }

    fn links(&self) -> PyResult<Vec<String>> {
        self.page.links().map_err(exception)
    }

    fn entries(&self) -> PyResult<Vec<Entry>> {
        Ok(self
            .page
            .entries()
            .map_err(exception)?
            .into_iter()
            .map(|entry| (entry.url, entry.title, entry.date))
            .collect())
    }

    /// JSON.
    fn data(&self) -> Option<String> {
        self.page.data().map(|data| data.to_string())
    }

    /// Parses the body.
    fn root(&self, python: Python<'_>) -> PyResult<Element> {
        let document = python.detach(|| self.page.document()).map_err(exception)?;
        Ok(Element { element: document.root(), document: Mutex::new(document).into() })
    }
}

/// An element of a page.
#[pyclass(frozen, module = "trawlnet")]
pub struct Element {
    document: Arc<Mutex<Document>>,
    element: trawlnet::Element,
}

#[pymethods]
impl Element {
    /// Every match inside it: elements, or strings for `CSS@attr`.
    fn css(&self, python: Python<'_>, selector: &str) -> PyResult<Vec<Py<PyAny>>> {
        self.select(python, |document| document.css(self.element, selector, usize::MAX))
    }

    /// The first such match, or None.
    fn first(&self, python: Python<'_>, selector: &str) -> PyResult<Option<Py<PyAny>>> {
        Ok(self.select(python, |document| document.css(self.element, selector, 1))?.pop())
    }

    /// Every match of an XPath 1.0 expression: elements, strings, or one number or boolean.
    fn xpath(&self, python: Python<'_>, expression: &str) -> PyResult<Vec<Py<PyAny>>> {
        self.select(python, |document| document.xpath(self.element, expression, usize::MAX))
    }

    /// The attribute's value, or None. A URL is absolute.
    fn attr(&self, name: &str) -> PyResult<Option<String>> {
        lock(&self.document).attribute(self.element, name).map_err(too_complex)
    }

    /// The tag's name, in lower case.
    #[getter]
    fn name(&self) -> String {
        lock(&self.document).name(self.element).into()
    }

    /// As a reader sees it, with white space collapsed.
    #[getter]
    fn text(&self) -> PyResult<String> {
        lock(&self.document).text(self.element).map_err(too_complex)
    }

    /// With its own tags.
    #[getter]
    fn html(&self) -> PyResult<String> {
        lock(&self.document).html(self.element).map_err(too_complex)
    }

    fn __str__(&self) -> PyResult<String> {
        self.text()
    }

    fn __repr__(&self) -> String {
        format!("<Element {}>", self.name())
    }
}

impl Element {
    fn select(
        &self,
        python: Python<'_>,
        query: impl FnOnce(&Document) -> Result<Vec<Match>, QueryError>,
    ) -> PyResult<Vec<Py<PyAny>>> {
        let matches = query(&lock(&self.document)).map_err(|error| match error {
            QueryError::Selector(problem) => UsageError::new_err(problem),
            QueryError::TooComplex(error) => too_complex(error),
        })?;
        let convert = |found| match found {
            Match::Element(element) => Self { document: self.document.clone(), element }.into_py_any(python),
            Match::Text(text) => text.into_py_any(python),
            Match::Number(number) => number.into_py_any(python),
            Match::Boolean(truth) => truth.into_py_any(python),
        };
        matches.into_iter().map(convert).collect()
    }
}

fn too_complex(error: impl ToString) -> PyErr {
    CrawlError::new_err(error.to_string())
}

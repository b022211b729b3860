//! Decodes the animation tables that Panda3D writes with `compress-channels`.
//!
//! A table is stored as its discrete Fourier transform: the real parts by ascending frequency, and then the imaginary
//! parts by descending frequency. Each is divided by a step that depends on the frequency, rounded, and run-length coded.

use std::f64::consts::TAU;

use crate::load::datagram::{BamResult, DatagramReader, Field};
use crate::load::error::BamError;

/// The parameters of the quantization step, or `None` for tables that are stored without loss.
pub struct ChannelDecoder(Option<StepParameters>);

struct StepParameters {
    offset: f64,
    factor: f64,
    exponent: f64,
}

impl Field for ChannelDecoder {
    fn read_field(reader: &mut DatagramReader) -> BamResult<Self> {
        let quality: i8 = reader.read()?;
        let interpolate = |min_quality: i8, max_quality: i8, start: f64, end: f64| {
            start + (end - start) * f64::from(quality - min_quality) / f64::from(max_quality - min_quality)
        };
        let [offset, factor, exponent] = match quality {
            ..0 => reader.read()?,
            0..40 => [interpolate(0, 40, 1.0, 0.001), 1.0, 4.0],
            40..95 => [0.001, interpolate(40, 95, 1.0, 0.1), 4.0],
            95..=100 => [0.001, interpolate(95, 100, 0.1, 0.0), 4.0],
            101 => return Ok(Self(None)),
            // Higher values select encodings that only debug builds of Panda3D have.
            _ => return Err(BamError::invalid_value("channel compression quality", quality)),
        };
        Ok(Self(Some(StepParameters { offset, factor, exponent })))
    }
}

impl ChannelDecoder {
    pub fn read_table(&self, reader: &mut DatagramReader) -> BamResult<Vec<f32>> {
        let length: u32 = reader.read()?;
        let length = u16::try_from(length).map_err(|_| BamError::invalid_value("frame count", length))?.into();
        match &self.0 {
            Some(parameters) if length > 1 && !reader.read::<bool>()? => {
                let coefficients = read_runs(reader, length)?;
                parameters.compute_inverse_transform(reader, &coefficients)
            }
            _ => reader.read_items(length, DatagramReader::read),
        }
    }
}

fn read_runs(reader: &mut DatagramReader, length: usize) -> BamResult<Vec<f64>> {
    const DOUBLE_RUN: u8 = u8::MAX;
    reader.reserve_memory(length, 4 * size_of::<f64>())?;
    let mut values = Vec::with_capacity(length);
    while values.len() < length {
        // The two high bits are the width of the values, and the others are their count.
        let run_header: u8 = reader.read()?;
        let run_length: u16 = match run_header & 0x3f {
            _ if run_header == DOUBLE_RUN => 1,
            0 => reader.read()?,
            run_length => run_length.into(),
        };
        if values.len() + usize::from(run_length) > length {
            return Err(BamError::invalid_value("run length", run_length));
        }
        for _ in 0..run_length {
            values.push(match run_header >> 6 {
                _ if run_header == DOUBLE_RUN => reader.read()?,
                0 => 0.0,
                1 => reader.read::<i8>()?.into(),
                2 => reader.read::<i16>()?.into(),
                _ => reader.read::<i32>()?.into(),
            });
        }
    }
    Ok(values)
}

impl StepParameters {
    /// Sums the sinusoids directly, because tables are short and most of their coefficients are 0.
    fn compute_inverse_transform(&self, reader: &mut DatagramReader, coefficients: &[f64]) -> BamResult<Vec<f32>> {
        let length = coefficients.len();
        let bin_count = length / 2 + 1;
        // Each term counts as a byte, so that the memory limit also bounds the time.
        reader.reserve_memory(coefficients.iter().filter(|&&coefficient| coefficient != 0.0).count(), length)?;
        let phases: Vec<(f64, f64)> = (0..length).map(|index| (TAU * index as f64 / length as f64).sin_cos()).collect();
        let mut samples = vec![0.0; length];
        for (frequency, &real_part) in coefficients[..bin_count].iter().enumerate() {
            let has_conjugate = frequency != 0 && 2 * frequency != length;
            let imaginary_part = if has_conjugate { coefficients[length - frequency] } else { 0.0 };
            if real_part == 0.0 && imaginary_part == 0.0 {
                continue;
            }
            let step = self.offset + self.factor * (1.0 - frequency as f64 / bin_count as f64).powf(self.exponent);
            let scale = step * if has_conjugate { 2.0 } else { 1.0 } / length as f64;
            let mut phase_index = 0;
            for sample in &mut samples {
                let (sine, cosine) = phases[phase_index];
                *sample += scale * (real_part * cosine - imaginary_part * sine);
                phase_index += frequency;
                if phase_index >= length {
                    phase_index -= length;
                }
            }
        }
        Ok(samples.into_iter().map(|sample| sample as f32).collect())
    }
}
